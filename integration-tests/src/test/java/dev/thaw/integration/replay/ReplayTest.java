package dev.thaw.integration.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.clients.AwkwardTopics;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the Java consumer reads through Thaw is what it read from the broker before. */
class ReplayTest extends EndToEnd {
  @ParameterizedTest(name = "seed {0}, {1} partitions, {2}")
  @CsvSource({"1, 1, CreateTime", "2, 80, CreateTime", "3, 3, LogAppendTime"})
  void everyFieldOfEveryRecordComesBack(long seed, int partitions, String timestampType)
      throws IOException {
    TestTopic topic =
        AwkwardTopics.mixed(
            kafka, seed, partitions, Map.of("message.timestamp.type", timestampType));
    List<SeenRecord> before = topic.read();
    assertThat(before).hasSizeGreaterThan(5000);

    served(topic);

    assertThat(topic.read()).isEmpty();
    assertThat(thaw.read(topic)).isEqualTo(before);
    assertThat(
            Clients.readAll(
                thaw.bootstrap(),
                topic,
                Map.of("max.partition.fetch.bytes", 1000, "fetch.max.bytes", 300_000)))
        .isEqualTo(before);
  }

  @Test
  void aCompactedTopicKeepsItsGapsAndTombstones() {
    TestTopic topic = AwkwardTopics.compacted(kafka);
    List<SeenRecord> before = topic.read();
    assertThat(before).anyMatch(record -> record.value() == null);

    assertThat(thaw.read(served(topic))).isEqualTo(before);
  }

  @Test
  void committedTransactionsComeBackAtTheirOffsetsAndAbortedOnesNever() {
    TestTopic topic =
        served(
            kafka
                .newTopic("transactions", 1)
                .transaction(true, "A")
                .transaction(false, "B")
                .transaction(true, "C"));

    for (String isolation : List.of("read_committed", "read_uncommitted")) {
      assertThat(Clients.readAll(thaw.bootstrap(), topic, Map.of("isolation.level", isolation)))
          .extracting(SeenRecord::offset, record -> UTF_8.decode(record.value()).toString())
          .containsExactly(tuple(0L, "A"), tuple(4L, "C"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"broker-start", "archive-end"})
  void aConsumerCrossesFromColdToHotWhileTheArchiverCommitsAndTrimsUnderIt(String watermark) {
    TestTopic topic = kafka.newTopic("crossing", 2).append(300);
    thaw.topic(
            topic, "watermark: %s, archive: {trim-kafka: {keep-records: 50}}".formatted(watermark))
        .with(NEVER_REFRESH)
        .archive()
        .start();
    CompletableFuture<Void> archiver =
        CompletableFuture.runAsync(
            () ->
                IntStream.range(0, 6)
                    .forEach(
                        round -> {
                          topic.append(200);
                          thaw.archive();
                        }));

    List<SeenRecord> seen = new ArrayList<>();
    try (var consumer =
        Clients.consumer(
            thaw.bootstrap(), Map.of("max.poll.records", 20, "max.partition.fetch.bytes", 1))) {
      consumer.assign(topic.partitions());
      consumer.seekToBeginning(topic.partitions());
      // It takes a little after each trim, so that it is overtaken again and again.
      while (!archiver.isDone()) {
        List<Long> starts = topic.starts();
        seen.addAll(
            Clients.pollUntil(
                consumer,
                records -> records.size() >= 300 || seen.size() + records.size() == 3000));
        await()
            .atMost(Duration.ofSeconds(60))
            .until(() -> archiver.isDone() || !topic.starts().equals(starts));
      }
      archiver.join();
      seen.addAll(Clients.readToEnd(consumer));
    }

    assertThat(topic.starts()).containsExactly(1450L, 1450L);
    assertThat(seen.stream().collect(Collectors.groupingBy(SeenRecord::partition)).values())
        .hasSize(2)
        .allSatisfy(records -> assertThat(SeenRecord.offsets(records)).isEqualTo(range(0, 1500)));
  }

  @Test
  void aConsumerWhoseHotRangeIsTrimmedGoesOnFromIcebergWithNoReset() {
    TestTopic topic = kafka.newTopic("overtaken", 1);
    thaw.topic(topic, TestThaw.TRIM).with(NEVER_REFRESH).archive().start();
    topic.append(10).append(10).append(10);

    try (var consumer = thaw.consumerAt(topic, 0, Map.of("max.partition.fetch.bytes", 1))) {
      List<SeenRecord> seen = Clients.pollUntil(consumer, records -> !records.isEmpty());
      thaw.archive();
      seen.addAll(Clients.readToEnd(consumer));
      assertThat(SeenRecord.offsets(seen)).isEqualTo(range(0, 30));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  void aGroupCommitsAColdOffsetRestartsAndResumesThere(String protocol) {
    TestTopic topic = served(kafka.newTopic("group", 1).append(100)).append(10);
    Map<String, Object> group =
        new HashMap<>(
            Map.of(
                "group.id",
                topic.name(),
                "group.protocol",
                protocol,
                "max.poll.records",
                40,
                "auto.offset.reset",
                "earliest"));
    try (var consumer = Clients.consumer(thaw.bootstrap(), group)) {
      consumer.subscribe(List.of(topic.name()));
      assertThat(SeenRecord.offsets(Clients.pollUntil(consumer, records -> !records.isEmpty())))
          .isEqualTo(range(0, 40));
      consumer.commitSync();
    }
    thaw.close();
    thaw.start();

    group.put("auto.offset.reset", "latest");
    try (var consumer = Clients.consumer(thaw.bootstrap(), group)) {
      consumer.subscribe(List.of(topic.name()));
      assertThat(SeenRecord.offsets(Clients.pollUntil(consumer, records -> records.size() >= 70)))
          .isEqualTo(range(40, 110));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "delete, broker-start, false",
    "delete, archive-end, true",
    "'compact,delete', broker-start, true"
  })
  void theWatermarkDecidesWhoServesWhatBothHave(String policy, String watermark, boolean cold)
      throws IOException {
    TestTopic topic = kafka.newTopic("watermark", 1, Map.of("cleanup.policy", policy)).append(10);
    thaw.entry(
            "pattern: '%s', include-compacted: true, watermark: %s, archive: {}"
                .formatted(topic.name(), watermark))
        .archive()
        .start();
    topic.append(5);

    assertThat(thaw.read(topic)).isEqualTo(topic.read());
    assertThat(thaw.metric("thaw_cold_bytes_total", topic) > 0).isEqualTo(cold);
  }

  @Test
  void aTopicThatIsCompactedAfterItWasTrimmedPrefersTheArchiveToo() throws IOException {
    TestTopic topic = kafka.newTopic("turned", 1).append(5);
    thaw.topic(topic, TestThaw.TRIM).archive();
    topic.configure("cleanup.policy", "compact").append(5);
    thaw.archive().start();

    try (var consumer = thaw.consumerAt(topic, 5, Map.of())) {
      assertThat(Clients.readToEnd(consumer)).hasSize(5);
    }
    assertThat(thaw.metric("thaw_cold_bytes_total", topic)).isPositive();
  }

  @Test
  void aPatternLeavesOutCompactedTopicsAndThoseWithoutATablePassThrough() {
    TestTopic archived = kafka.newTopic("pattern", 1).append(3);
    TestTopic compacted =
        kafka.newTopic(archived.name(), 1, Map.of("cleanup.policy", "compact")).append(3);
    thaw.entry("pattern: '%s.*', %s".formatted(archived.name(), TestThaw.TRIM)).archive().start();
    TestTopic later = kafka.newTopic(archived.name(), 1).append(3).deleteBefore(2);

    assertThat(thaw.catalog().tableExists(TestThaw.tableId(compacted))).isFalse();
    assertThat(SeenRecord.offsets(thaw.read(archived))).isEqualTo(range(0, 3));
    assertThat(SeenRecord.offsets(thaw.read(later))).containsExactly(2L);
  }

  @Test
  void aRecreatedTopicNeverGetsItsNamesakesHistory() throws IOException {
    TestTopic old = kafka.newTopic("recreated", 1).appendAt(1, 2, 3, 4, 5);
    thaw.topic(old, "watermark: archive-end, " + TestThaw.TRIM).archive().start();
    assertThat(thaw.read(old)).hasSize(5);

    TestTopic topic = old.recreate().appendAt(6, 7, 8);
    assertThat(thaw.read(topic)).isEqualTo(topic.read());

    topic.deleteBefore(2);
    try (KafkaSocket wire = thaw.wire();
        CapturedLogs logs = CapturedLogs.ofThaw()) {
      assertThat(
              Requests.error(Requests.callOne(wire, Requests.fetch(topic, 0).setMaxWaitMs(1500))))
          .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
      assertThat(logs.lines()).anyMatch(line -> line.contains("re-created"));
    }
  }
}
