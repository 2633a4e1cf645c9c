package dev.thaw.integration.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.Requests;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Seeded topics with everything that could be altered on the way to Iceberg and back. */
public final class AwkwardTopics {
  private AwkwardTopics() {}

  /** Every codec, huge records, missing timestamps, and transactions of both outcomes. */
  public static TestTopic mixed(
      KafkaCluster kafka, long seed, int partitions, Map<String, String> configs)
      throws IOException {
    SeededRecords seeded = new SeededRecords(seed);
    TestTopic topic = kafka.newTopic("awkward", partitions, configs);
    IntFunction<List<ProducerRecord<byte[], byte[]>>> some =
        count ->
            IntStream.range(0, count)
                .mapToObj(
                    i ->
                        seeded
                            .next(seeded.random().nextInt(partitions), i)
                            .toProducerRecord(topic.name()))
                .toList();
    for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) {
      try (Producer<byte[], byte[]> producer =
          Clients.producer(kafka.bootstrap(), Map.of("compression.type", codec))) {
        Clients.send(producer, some.apply(1000));
      }
      topic.transaction(seeded.random().nextBoolean(), some.apply(50));
    }
    topic.send(
        List.of(
            topic.record(0, 5, seeded.bytes(3 << 20)), topic.record(0, 4, seeded.bytes(5 << 20))));
    try (KafkaSocket wire = new KafkaSocket(kafka.port(1))) {
      // A producer will not send a record without a timestamp.
      wire.call(
          Requests.produce(topic, 1, new SimpleRecord(RecordBatch.NO_TIMESTAMP, seeded.bytes(5))),
          9,
          new ProduceResponseData());
    }
    return topic.transaction(true, some.apply(50)).transaction(false, some.apply(50));
  }

  /** Really compacted, with tombstones. Its policy is then `delete`, so that it can be trimmed. */
  public static TestTopic compacted(KafkaCluster kafka) {
    TestTopic topic =
        kafka.newTopic(
            "compacted",
            1,
            Map.of(
                "cleanup.policy",
                "compact",
                "segment.ms",
                "1000",
                "min.cleanable.dirty.ratio",
                "0.01"));
    Random random = new Random(7);
    long start = System.currentTimeMillis() - 60_000;
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      records.add(
          new ProducerRecord<>(
              topic.name(),
              0,
              start,
              ("key" + random.nextInt(40)).getBytes(UTF_8),
              i % 7 == 0 ? null : ("value" + i).getBytes(UTF_8)));
    }
    // A much later record closes the segment, and only closed ones are compacted.
    topic.send(records).appendAt(start + 30_000);
    await().atMost(Duration.ofSeconds(60)).until(() -> topic.read().size() <= 41);
    return topic.configure("cleanup.policy", "delete");
  }
}
