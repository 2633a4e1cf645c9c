package dev.thaw.release;

import static dev.thaw.testkit.KafkaCluster.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Thaw from end to end, seen only through its ports, so that it may run anywhere. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DeploymentSuite {
  private static final TopicPartition ORDERS = new TopicPartition("deployed", 0);
  private static final String TOKEN = "open-sesame";
  private static final int RECORDS = 1000;
  private static final long COLD = 900;
  private static final long EPOCH = 1_700_000_000_000L;

  /** What the config needs beside its addresses and its catalog. */
  static final String SETTINGS =
      """
      sql: {token: %s}
      topics: [{name: %s, archive: {every: 1s, trim-kafka: {keep-records: %d}}}]
      """
          .formatted(TOKEN, ORDERS.topic(), RECORDS - COLD);

  /**
   * As clients on this machine reach it.
   *
   * @param storage Iceberg's properties for the warehouse
   */
  record Deployment(String kafka, String thaw, String http, Map<String, String> storage) {}

  private Deployment deployment;
  private List<SeenRecord> sent;

  /** Produces through Thaw, and waits until it has trimmed Kafka. */
  void fill(Deployment running) {
    deployment = running;
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", running.thaw))) {
      get(
          admin
              .createTopics(
                  List.of(
                      new NewTopic(ORDERS.topic(), 1, (short) 1)
                          .configs(Map.of("retention.ms", "-1"))))
              .all());
    }
    SeededRecords seeded = new SeededRecords(1);
    sent = LongStream.range(0, RECORDS).mapToObj(offset -> timed(seeded.next(0, offset))).toList();
    try (Producer<byte[], byte[]> producer = Clients.producer(running.thaw, Map.of())) {
      Clients.send(
          producer, sent.stream().map(record -> record.toProducerRecord(ORDERS.topic())).toList());
    }
    try (Consumer<byte[], byte[]> direct = Clients.consumer(running.kafka, Map.of())) {
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> direct.beginningOffsets(List.of(ORDERS)).get(ORDERS) == COLD);
    }
  }

  @Test
  void replaysFromColdIntoHot() {
    try (Consumer<byte[], byte[]> consumer = consumer(Map.of())) {
      consumer.seekToBeginning(List.of(ORDERS));

      assertThat(Clients.readToEnd(consumer)).isEqualTo(sent);
    }
  }

  @Test
  void seeksByTime() {
    try (Consumer<byte[], byte[]> consumer = consumer(Map.of())) {
      assertThat(consumer.offsetsForTimes(Map.of(ORDERS, EPOCH + 123)).get(ORDERS).offset())
          .isEqualTo(123);
    }
  }

  @Test
  void resumesAGroupAtItsColdOffset() {
    Map<String, String> group = Map.of("group.id", "resuming");
    try (Consumer<byte[], byte[]> first = consumer(group)) {
      first.commitSync(Map.of(ORDERS, new OffsetAndMetadata(400)));
    }

    try (Consumer<byte[], byte[]> second = consumer(group)) {
      assertThat(Clients.readToEnd(second)).isEqualTo(sent.subList(400, RECORDS));
    }
  }

  @Test
  void mergedHasEachRecordOnce() throws IOException {
    Map<String, String> access = Map.of("uri", deployment.http + "/iceberg", "token", TOKEN);

    assertThat(Rows.column(deployment.storage, access, "merged." + ORDERS.topic(), "kafka_offset"))
        .containsExactlyInAnyOrderElementsOf(SeenRecord.offsets(sent));
  }

  @Test
  void isReadyAndCountsWhatItArchived() {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThat(http("/readyz") + http("/metrics"))
                    .startsWith("ok\n")
                    .contains(
                        "thaw_archived_records_total{topic=\"%s\"} %d.0"
                            .formatted(ORDERS.topic(), RECORDS)));
  }

  private Consumer<byte[], byte[]> consumer(Map<String, String> settings) {
    Consumer<byte[], byte[]> consumer = Clients.consumer(deployment.thaw, settings);
    consumer.assign(List.of(ORDERS));
    return consumer;
  }

  private String http(String path) throws IOException {
    try (InputStream in = URI.create(deployment.http + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static SeenRecord timed(SeenRecord record) {
    return new SeenRecord(
        0,
        record.offset(),
        EPOCH + record.offset(),
        record.timestampType(),
        record.key(),
        record.value(),
        record.headers());
  }
}
