package dev.thaw.integration.support;

import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Bare requests, and what tests read from their replies. */
public final class Requests {
  public static final int MIB = 1 << 20;
  public static final int FETCH_LATEST = ApiKeys.FETCH.latestVersion();

  private Requests() {}

  /** Asks for partition i at {@code offsets[i]}. */
  public static FetchRequestData fetch(TestTopic topic, long... offsets) {
    return new FetchRequestData()
        .setMaxWaitMs(20_000)
        .setMinBytes(1)
        .setMaxBytes(50 * MIB)
        .setTopics(List.of(topic(topic, offsets)));
  }

  public static FetchRequestData.FetchTopic topic(TestTopic topic, long... offsets) {
    return new FetchRequestData.FetchTopic()
        .setTopic(topic.name())
        .setTopicId(topic.id())
        .setPartitions(
            IntStream.range(0, offsets.length)
                .mapToObj(
                    i ->
                        new FetchRequestData.FetchPartition()
                            .setPartition(i)
                            .setFetchOffset(offsets[i])
                            .setPartitionMaxBytes(MIB))
                .toList());
  }

  public static List<PartitionData> partitions(FetchResponseData reply) {
    return reply.responses().stream().flatMap(topic -> topic.partitions().stream()).toList();
  }

  public static List<PartitionData> call(KafkaSocket wire, FetchRequestData fetch)
      throws IOException {
    return partitions(wire.call(fetch, FETCH_LATEST, new FetchResponseData()));
  }

  public static PartitionData callOne(KafkaSocket wire, FetchRequestData fetch) throws IOException {
    return call(wire, fetch).get(0);
  }

  public static List<Long> offsets(PartitionData data) {
    return SeenRecord.offsets(
        SeenRecord.parse(data.partitionIndex(), ((MemoryRecords) data.records()).buffer()));
  }

  public static Errors error(PartitionData data) {
    return Errors.forCode(data.errorCode());
  }

  public static ListOffsetsResponseData.ListOffsetsPartitionResponse listOffsets(
      KafkaSocket wire, TestTopic topic, long timestamp, int version) throws IOException {
    ListOffsetsRequestData request =
        new ListOffsetsRequestData()
            .setReplicaId(-1)
            .setTopics(
                List.of(
                    new ListOffsetsRequestData.ListOffsetsTopic()
                        .setName(topic.name())
                        .setPartitions(
                            List.of(
                                new ListOffsetsRequestData.ListOffsetsPartition()
                                    .setTimestamp(timestamp)))));
    return wire.call(request, version, new ListOffsetsResponseData())
        .topics()
        .get(0)
        .partitions()
        .get(0);
  }

  public static ProduceRequestData produce(TestTopic topic, int acks, SimpleRecord... records) {
    ProduceRequestData request =
        new ProduceRequestData().setAcks((short) acks).setTimeoutMs(10_000);
    request
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setPartitionData(
                    List.of(
                        new ProduceRequestData.PartitionProduceData()
                            .setRecords(MemoryRecords.withRecords(Compression.NONE, records)))));
    return request;
  }
}
