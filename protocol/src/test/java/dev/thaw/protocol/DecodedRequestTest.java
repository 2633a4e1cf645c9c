package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecodedRequestTest {
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** Each is a header, the start of a body, and an item that fills the largest decoded frame. */
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "999999 empty topics, 0002000600000007ffff00 ffffffff00 c0843d, 010100",
    "5000000 empty topics, 0002000600000007ffff00 ffffffff00 c196b102, 010100",
    "the same without varints, 0002000100000007ffff ffffffff 002625a0, 000000000000",
    "8000000 tags, 0002000600000007ffff 80a4e803, 0100",
    "a false count of topics in a set, 0017000200000007ffff 00f42400, ff",
    "topics of 1000 partitions each, 0018000000000007ffff 0000 0000000000000000 0000 00000fa0, many"
  })
  void aFrameOfTinyItemsIsRefusedBeforeItFillsTheHeap(String what, String start, String item) {
    byte[] repeated =
        ByteBufUtil.decodeHexDump(
            item.equals("many") ? "0000000003e8" + "00001000".repeat(1000) : item);
    ByteBuf frame =
        Unpooled.wrappedBuffer(new byte[DecodedRequest.MAX_DECODED_BYTES]).writerIndex(0);
    frame
        .writeInt(frame.capacity() - 4)
        .writeBytes(ByteBufUtil.decodeHexDump(start.replace(" ", "")));
    byte[] bytes = frame.array();
    for (int at = frame.writerIndex(), i = 0; at < bytes.length; at++, i++) {
      bytes[at] = repeated[i % repeated.length];
    }
    frame.writerIndex(bytes.length);
    RequestHead head = RequestHead.of(frame);

    long before = THREADS.getCurrentThreadAllocatedBytes();
    assertThatThrownBy(
            () -> DecodedRequest.decode(head, frame, head.api().messageType.newRequest()))
        .isInstanceOf(MalformedFrameException.class);
    assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
        .isLessThan(2L * DecodedRequest.MAX_DECODED_BYTES);
  }

  @Test
  void aFetchOfFiftyThousandPartitionsIsDecoded() {
    FetchRequestData fetch = new FetchRequestData();
    for (int topic = 0; topic < 5000; topic++) {
      fetch
          .topics()
          .add(
              new FetchRequestData.FetchTopic()
                  .setTopic("topic" + topic)
                  .setPartitions(
                      IntStream.range(0, 10)
                          .mapToObj(i -> new FetchRequestData.FetchPartition().setPartition(i))
                          .toList()));
    }
    ByteBuf frame = TestFrames.request(fetch, (short) 12, "client");
    assertThat(
            DecodedRequest.decode(RequestHead.of(frame), frame, new FetchRequestData())
                .body()
                .topics())
        .hasSize(5000);
  }

  @Test
  void aLargeRecordCountsAsOneField() {
    MemoryRecords records =
        MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(1L, new byte[8 << 20]));
    ProduceRequestData produce = new ProduceRequestData();
    produce
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setPartitionData(
                    List.of(new ProduceRequestData.PartitionProduceData().setRecords(records))));
    ByteBuf frame = TestFrames.request(produce, (short) 9, "client");
    ByteBuf again =
        DecodedRequest.decode(RequestHead.of(frame), frame, new ProduceRequestData()).encode();
    assertThat(again.equals(frame)).isTrue();
    again.release();
  }
}
