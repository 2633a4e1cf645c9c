package dev.thaw.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Sends and reads the exact bytes of headers. Kafka's Java client cannot, because it treats every
 * key as UTF-8. Tests write a header as its key in hex, followed by "=" and the value in hex unless
 * the value is null.
 */
public final class RawHeaders {
  private static final HexFormat HEX = HexFormat.of();

  private RawHeaders() {}

  /** Appends one record to partition 0, as librdkafka would. */
  public static void send(TestTopic topic, long timestamp, String value, List<String> headers) {
    ProduceRequestData request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
    request
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName(topic.name())
                .setPartitionData(
                    List.of(
                        new ProduceRequestData.PartitionProduceData()
                            .setRecords(batch(timestamp, record(value, headers))))));
    try (KafkaSocket wire = new KafkaSocket(topic.describe().partitions().get(0).leader().port())) {
      ProduceResponseData reply = wire.call(request, 9, new ProduceResponseData());
      Errors.forCode(reply.responses().iterator().next().partitionResponses().get(0).errorCode())
          .maybeThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Returns each record's headers. Call this first: a header forgets its bytes once it has been
   * compared or printed.
   */
  public static List<List<String>> of(List<SeenRecord> records) {
    return records.stream()
        .map(record -> record.headers().stream().map(RawHeaders::describe).toList())
        .toList();
  }

  private static String describe(Header header) {
    try {
      Field field = RecordHeader.class.getDeclaredField("keyBuffer");
      field.setAccessible(true);
      String key = HEX.formatHex(Utils.toArray((ByteBuffer) field.get(header)));
      return header.value() == null ? key : key + "=" + HEX.formatHex(header.value());
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static ByteBuffer record(String value, List<String> headers) {
    ByteBufferAccessor out = new ByteBufferAccessor(ByteBuffer.allocate(4096));
    // These are the attributes, and the deltas of timestamp and offset.
    out.writeByteArray(new byte[3]);
    write(out, null);
    write(out, value.getBytes(UTF_8));
    out.writeVarint(headers.size());
    for (String header : headers) {
      String[] parts = header.split("=", -1);
      write(out, HEX.parseHex(parts[0]));
      write(out, parts.length == 1 ? null : HEX.parseHex(parts[1]));
    }
    return out.buffer().flip();
  }

  private static void write(ByteBufferAccessor out, byte @Nullable [] bytes) {
    out.writeVarint(bytes == null ? -1 : bytes.length);
    if (bytes != null) {
      out.writeByteArray(bytes);
    }
  }

  private static MemoryRecords batch(long timestamp, ByteBuffer record) {
    ByteBuffer batch = ByteBuffer.allocate(2 * record.capacity());
    batch.position(DefaultRecordBatch.RECORD_BATCH_OVERHEAD);
    new ByteBufferAccessor(batch).writeVarint(record.remaining());
    batch.put(record).flip();
    DefaultRecordBatch.writeHeader(
        batch.duplicate(),
        0,
        0,
        batch.remaining(),
        RecordBatch.MAGIC_VALUE_V2,
        CompressionType.NONE,
        TimestampType.CREATE_TIME,
        timestamp,
        timestamp,
        RecordBatch.NO_PRODUCER_ID,
        RecordBatch.NO_PRODUCER_EPOCH,
        RecordBatch.NO_SEQUENCE,
        false,
        false,
        false,
        RecordBatch.NO_PARTITION_LEADER_EPOCH,
        1);
    return MemoryRecords.readableRecords(batch);
  }
}
