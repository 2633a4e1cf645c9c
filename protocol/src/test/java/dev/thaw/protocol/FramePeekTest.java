package dev.thaw.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FramePeekTest {
  static List<Short> produceVersions() {
    return ApiKeys.PRODUCE.allVersions();
  }

  static List<Short> fetchVersions() {
    return ApiKeys.FETCH.allVersions();
  }

  @ParameterizedTest
  @MethodSource("produceVersions")
  void onlyAcksZeroHasNoReply(short version) {
    for (String id : Arrays.asList(null, "", "x".repeat(300))) {
      for (short acks : new short[] {-1, 0, 1}) {
        ByteBuf frame =
            TestFrames.request(
                new ProduceRequestData().setAcks(acks).setTransactionalId(id), version, id);
        assertThat(FramePeek.expectsReply(RequestHead.of(frame), frame)).isEqualTo(acks != 0);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("fetchVersions")
  void findsTheFetchRepliesThatNeedEditing(short version) {
    assertThat(
            FramePeek.fetchNeedsEditing(
                version, TestFrames.reply(fetchReply(Errors.NONE), version)))
        .isFalse();
    assertThat(
            FramePeek.fetchNeedsEditing(
                version, TestFrames.reply(fetchReply(Errors.NOT_LEADER_OR_FOLLOWER), version)))
        .isFalse();
    assertThat(
            FramePeek.fetchNeedsEditing(
                version, TestFrames.reply(fetchReply(Errors.OFFSET_OUT_OF_RANGE), version)))
        .isTrue();
    if (version >= 16) {
      FetchResponseData moved = fetchReply(Errors.NOT_LEADER_OR_FOLLOWER);
      moved
          .nodeEndpoints()
          .add(new FetchResponseData.NodeEndpoint().setHost("broker").setPort(9216));
      assertThat(FramePeek.fetchNeedsEditing(version, TestFrames.reply(moved, version))).isTrue();
    }
  }

  @ParameterizedTest
  @MethodSource("fetchVersions")
  void bufferRecordsAreEncodedAsKafkaEncodesItsOwn(short version) {
    FetchResponseData body = fetchReply(Errors.NONE);
    String expected = ByteBufUtil.hexDump(TestFrames.reply(body, version));
    FetchResponseData.PartitionData first = body.responses().get(0).partitions().get(0);
    ByteBuf batches = Unpooled.wrappedBuffer(((MemoryRecords) first.records()).buffer());
    first.setRecords(new BufferRecords(batches));

    ByteBuf frame = ReplyCodec.encode(TestFrames.head(ApiKeys.FETCH, version), body);

    assertThat(ByteBufUtil.hexDump(frame)).isEqualTo(expected);
    assertThat(batches.refCnt()).as("held by the frame").isEqualTo(2);
    frame.release();
    assertThat(batches.refCnt()).isEqualTo(1);
  }

  /** Two topics of two partitions. The very last has the error. */
  private static FetchResponseData fetchReply(Errors last) {
    FetchResponseData body = new FetchResponseData();
    for (int topic = 0; topic < 2; topic++) {
      body.responses()
          .add(
              new FetchResponseData.FetchableTopicResponse()
                  .setTopic("topic" + topic)
                  .setTopicId(new Uuid(1, topic))
                  .setPartitions(
                      List.of(
                          new FetchResponseData.PartitionData()
                              .setAbortedTransactions(
                                  List.of(
                                      new FetchResponseData.AbortedTransaction().setProducerId(1)))
                              .setRecords(
                                  MemoryRecords.withRecords(
                                      Compression.NONE, new SimpleRecord(1L, new byte[300]))),
                          new FetchResponseData.PartitionData()
                              .setAbortedTransactions(null)
                              .setErrorCode(topic == 1 ? last.code() : 0))));
    }
    return body;
  }
}
