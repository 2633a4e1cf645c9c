package dev.thaw.integration.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.NewPartitions;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The archiver inside the proxy. */
class ContinuousTest extends EndToEnd {
  @Test
  void theStorageMetricsCountWhatMaintenanceReads() throws IOException {
    TestTopic topic = kafka.newTopic("small-files", 1);
    thaw.topic(topic, "archive: {every: 100ms}").startWithArchiver();
    // Each record makes a file, until there are enough to compact. Nothing is replayed.
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () -> {
              topic.append(1);
              return thaw.metric("thaw_storage_requests_total") > 0;
            });
    assertThat(thaw.metric("thaw_storage_read_bytes_total")).isPositive();
  }

  private static final String OFTEN = "archive: {every: 200ms, trim-kafka: {keep-records: 0}}";
  private static final ConditionFactory SOON =
      await().atMost(Duration.ofSeconds(40)).ignoreExceptions();

  @Test
  void picksUpNewTopicsAndPartitionsAndShowsItsProgressToLagTools() throws IOException {
    String prefix = "new" + System.nanoTime();
    thaw.entry("pattern: '%s-.*', %s".formatted(prefix, OFTEN)).startWithArchiver();

    TestTopic compacted = kafka.newTopic(prefix, 1, Map.of("cleanup.policy", "compact")).append(1);
    TestTopic narrow = kafka.newTopic(prefix, 1).append(5);
    SOON.until(() -> narrow.starts().equals(List.of(5L)));
    KafkaCluster.get(
        kafka.admin().createPartitions(Map.of(narrow.name(), NewPartitions.increaseTo(2))).all());
    TestTopic topic = new TestTopic(kafka, narrow.name(), narrow.id(), 2).append(3);
    SOON.until(() -> topic.starts().equals(List.of(8L, 3L)));

    assertThat(thaw.read(topic)).hasSize(11);
    assertThat(thaw.metric("thaw_archived_records_total", topic)).isEqualTo(11);
    assertThat(thaw.catalog().tableExists(TestThaw.tableId(compacted))).isFalse();
    String group =
        ((SupportsNamespaces) thaw.catalog())
            .loadNamespaceMetadata(Namespace.of("coldset"))
            .get("thaw.archiver-group");
    SOON.untilAsserted(
        () ->
            assertThat(
                    KafkaCluster.get(
                        kafka
                            .admin()
                            .listConsumerGroupOffsets(group)
                            .partitionsToOffsetAndMetadata()))
                .extractingFromEntries(
                    entry -> Map.entry(entry.getKey(), entry.getValue().offset()))
                .containsExactlyInAnyOrder(
                    Map.entry(topic.partition(0), 8L), Map.entry(topic.partition(1), 3L)));
  }

  @Test
  void anIdleTopicMakesNoSnapshotsAndAFailedOneStopsNoOther() {
    TestTopic idle = kafka.newTopic("idle", 1).append(1);
    TestTopic busy = kafka.newTopic("busy", 1);
    TestTopic broken = kafka.newTopic("broken", 1).append(100);
    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.topic(idle, OFTEN)
          .topic(busy, OFTEN)
          .topic(broken, OFTEN)
          .entry("name: absent, " + OFTEN)
          .startWithArchiver();
      SOON.until(() -> idle.starts().equals(idle.ends()) && broken.starts().equals(List.of(100L)));
      TestTopic recreated = broken.recreate().append(5);
      SOON.until(
          () ->
              logs.lines().stream()
                  .anyMatch(
                      line ->
                          line.contains(broken.name())
                              && line.contains("re-created")
                              && line.contains("Rename the old table")));

      for (int i = 0; i < 3; i++) {
        busy.append(1);
        SOON.until(() -> busy.starts().equals(busy.ends()));
      }

      assertThat(thaw.table(idle).snapshots()).hasSize(1);
      assertThat(recreated.starts()).containsExactly(0L);
      assertThat(logs.lines()).anyMatch(line -> line.startsWith("Topic absent does not exist"));

      thaw.catalog()
          .renameTable(TestThaw.tableId(broken), TableIdentifier.of("coldset", "earlier"));
      SOON.alias("the way out needs no restart")
          .until(() -> recreated.starts().equals(List.of(5L)));
    }
  }

  @Test
  void aTableThatIsRenamedUnderItIsNotReplacedByANewOne() {
    TestTopic topic = kafka.newTopic("renamed", 1).append(1);
    TableIdentifier elsewhere = TableIdentifier.of("coldset", "elsewhere");
    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.topic(topic, OFTEN).startWithArchiver();
      SOON.until(() -> topic.starts().equals(List.of(1L)));

      thaw.catalog().renameTable(TestThaw.tableId(topic), elsewhere);
      SOON.until(
          () -> logs.lines().stream().anyMatch(line -> line.contains("has gone. Bring it back")));
    }

    thaw.catalog().renameTable(elsewhere, TestThaw.tableId(topic));
    topic.append(1);
    SOON.until(() -> thaw.read(topic).size() == 2 && topic.starts().equals(List.of(2L)));
  }

  @Test
  void twoDeploymentsOnOneTopicEachArchiveAllOfIt(@TempDir Path elsewhere) {
    TestTopic topic = kafka.newTopic("twice", 2).append(3);
    try (TestThaw other = new TestThaw(elsewhere, kafka.bootstrap())) {
      for (TestThaw deployment : List.of(thaw, other)) {
        deployment.topic(topic, "archive: {every: 200ms}").startWithArchiver();
        SOON.until(() -> deployment.rows(topic).size() == 6);
      }

      topic.append(1);

      SOON.until(() -> thaw.rows(topic).size() == 8 && other.rows(topic).size() == 8);
    }
  }

  @Test
  void hotTrafficGoesOnWhileTheArchiverFails() {
    TestTopic topic = kafka.newTopic("failing", 1);
    AtomicInteger failures = new AtomicInteger();
    thaw.faults.beforeWrite(
        file -> {
          if (file.endsWith(".parquet")) {
            failures.incrementAndGet();
            throw new OutOfMemoryError("in the archiver");
          }
        });
    thaw.topic(topic, OFTEN).startWithArchiver();

    try (var producer = Clients.producer(thaw.bootstrap(), Map.of())) {
      for (int sent = 1; sent <= 2; sent++) {
        int before = failures.get();
        Clients.send(producer, List.of(topic.record(0, sent, new byte[1])));
        SOON.until(() -> failures.get() > before);
        assertThat(SeenRecord.offsets(thaw.read(topic))).isEqualTo(range(0, sent));
      }
    }
    assertThat(topic.starts()).containsExactly(0L);

    thaw.faults.beforeWrite(file -> {});
    SOON.until(() -> topic.starts().equals(List.of(2L)));
    assertThat(SeenRecord.offsets(thaw.read(topic))).isEqualTo(range(0, 2));
  }

  @Test
  void retentionMovesEarliest() throws IOException {
    long now = System.currentTimeMillis();
    TestTopic topic = kafka.newTopic("retained", 1).appendAt(1000, 2000, now, now);

    thaw.topic(topic, "archive: {retention: 1y, trim-kafka: {keep-records: 0}}").archive().start();

    assertThat(SeenRecord.offsets(thaw.read(topic))).containsExactly(2L, 3L);
    assertThat(thaw.metric("thaw_holes_skipped_total", topic)).isZero();
  }
}
