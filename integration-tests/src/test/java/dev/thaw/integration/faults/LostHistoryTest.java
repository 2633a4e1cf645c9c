package dev.thaw.integration.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.server.SqlViews;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expressions;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever becomes of the config or the catalog, no consumer passes trimmed records unawares. */
class LostHistoryTest extends EndToEnd {
  private static final String CLAIMS = "__thaw_history";

  private final TestTopic topic = kafka.newTopic("lost", 1);

  @Test
  void aTopicThatLeavesTheConfigMakesItsConsumersWaitUntilItIsBack() throws IOException {
    served(topic.append(1000)).append(2);
    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.reconfigure().saveServedConfig();
      await().until(() -> logs.lines().stream().anyMatch(line -> line.startsWith("Reloaded")));

      assertConsumersWaitAt(400);
      assertThat(logs.lines())
          .anyMatch(
              line ->
                  line.contains("offsets 0-999") && line.contains("thaw forget " + topic.name()));
    }
    assertThat(Requests.offsets(firstAnswer(topic, 1000))).containsExactly(1000L, 1001L);
    assertEveryoneSays("offsets 0-999", TestThaw.tableId(topic).toString(), "thaw forget");

    try (var consumer = thaw.consumerAt(topic, 400, Map.of("auto.offset.reset", "latest"))) {
      assertThat(consumer.poll(Duration.ofMillis(500))).isEmpty();
      thaw.topic(topic, TestThaw.TRIM).saveServedConfig();
      assertThat(SeenRecord.offsets(Clients.readToEnd(consumer))).isEqualTo(range(400, 1002));
    }
  }

  @Test
  void aConsumerWithAFetchSessionWaitsTooWhenAnotherProcessTrims() throws IOException {
    topic.append(10);
    thaw.start();
    try (KafkaSocket wire = thaw.wire()) {
      FetchResponseData first =
          wire.call(Requests.fetch(topic, 0).setSessionEpoch(0), 12, new FetchResponseData());
      assertThat(first.sessionId()).isNotZero();
      thaw.topic(topic, TestThaw.TRIM).archive();

      FetchResponseData next =
          wire.call(
              Requests.fetch(topic, 4).setSessionId(first.sessionId()).setSessionEpoch(1),
              12,
              new FetchResponseData());
      assertThat(Requests.error(Requests.partitions(next).get(0)))
          .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    }
  }

  @Test
  void forgetEndsTheWaitAndDeletesNothing() throws IOException {
    thaw.topic(topic.append(10), TestThaw.TRIM).archive().reconfigure().start();

    assertThat(assertSucceeds("forget " + topic.name()))
        .contains(TestThaw.tableId(topic).toString(), "Nothing was changed");
    assertConsumersWaitAt(4);
    assertSucceeds("forget --yes " + topic.name());

    assertThat(Requests.error(firstAnswer(topic, 4))).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
    assertSucceeds("status");
    assertThat(thaw.rows(topic)).hasSize(10);
    assertThat(assertSucceeds("forget --yes " + topic.name())).contains("remembers no history");
    assertFails("forget --yes no-such-topic", "no topic no-such-topic");
  }

  @Test
  void aTableThatIsStillListedIsClaimedAnewAfterForget() {
    served(topic.append(10));

    assertThat(assertSucceeds("forget --yes " + topic.name())).contains("still gives the topic");

    await()
        .atMost(Duration.ofSeconds(20))
        .until(() -> assertSucceeds("forget " + topic.name()).contains("has history in"));
  }

  @Test
  void aPatternsTableThatIsRenamedIsMissed() throws IOException {
    topic.append(1000);
    thaw.entry("pattern: '%s', %s".formatted(topic.name(), TestThaw.TRIM)).archive();
    thaw.catalog().renameTable(TestThaw.tableId(topic), TableIdentifier.of("coldset", "renamed"));
    thaw.reconfigure().entry("pattern: '%s'".formatted(topic.name())).start();

    assertConsumersWaitAt(400);
    assertEveryoneSays("offsets 0-999", "new name");

    thaw.reconfigure().topic(topic, "table: renamed, " + TestThaw.TRIM).archive();
    assertSucceeds("verify");
  }

  @ParameterizedTest(name = "the backup has the table: {0}")
  @ValueSource(booleans = {false, true})
  void anOlderCatalogIsMissed(boolean hasTable) throws IOException {
    thaw.newCatalog();
    thaw.entry("pattern: '%s', %s".formatted(topic.name(), TestThaw.TRIM));
    topic.append(400);
    if (hasTable) {
      thaw.archive();
    }
    Path catalog = thaw.folder.resolve("catalog/catalog.db");
    byte[] backup = Files.readAllBytes(catalog);
    topic.append(600);
    thaw.archive();
    Files.write(catalog, backup);
    thaw.start();

    assertConsumersWaitAt(400);
    assertEveryoneSays(hasTable ? "offsets 400-999" : "offsets 0-999");
    topic.append(1);
    assertFails("archive --once", "Kafka no longer has");
    assertThat(topic.starts()).containsExactly(1000L);
  }

  @Test
  void withoutItsVolumeThawBeginsNothingAnew() throws IOException {
    thaw.topic(topic.append(10), TestThaw.TRIM).archive();
    for (String part : List.of("catalog", "warehouse")) {
      Files.move(thaw.folder.resolve(part), thaw.folder.resolve(part + "-away"));
    }
    topic.append(5);

    assertFails("archive --once", "does not exist", "offsets 0-9", "mount");
    thaw.startWithArchiver();
    awaitFaultGauge(topic, 1);
    assertConsumersWaitAt(4);
    assertThat(topic.starts()).containsExactly(10L);
    assertThat(thaw.folder.resolve("catalog")).doesNotExist();

    for (String part : List.of("catalog", "warehouse")) {
      Files.move(thaw.folder.resolve(part + "-away"), thaw.folder.resolve(part));
    }
    assertThat(SeenRecord.offsets(thaw.read(topic))).isEqualTo(range(0, 15));
  }

  @ParameterizedTest(name = "unique-table-location: {0}")
  @ValueSource(booleans = {true, false})
  void noTableTakesThePlaceOfADroppedOneUntilThatIsForgotten(boolean unique) throws IOException {
    thaw.catalogKeys(Map.of("unique-table-location", unique))
        .topic(topic.append(10), TestThaw.TRIM)
        .archive();
    thaw.catalog().dropTable(TestThaw.tableId(topic), false);
    topic.append(5);

    assertFails("archive --once", "offsets 0-9", "thaw forget");
    assertThat(thaw.catalog().tableExists(TestThaw.tableId(topic))).isFalse();
    assertThat(topic.starts()).containsExactly(10L);

    assertSucceeds("forget --yes " + topic.name());
    assertThat(SeenRecord.offsets(thaw.archive().start().read(topic))).isEqualTo(range(10, 15));
  }

  @Test
  void anotherTableNeedsTheOldOneOnlyOnceKafkaHasLostRecords() throws IOException {
    thaw.topic(topic.append(10), "table: first, " + TestThaw.KEEP).archive();
    thaw.reconfigure().topic(topic, "table: second, " + TestThaw.KEEP).archive();
    topic.deleteBefore(6);
    assertSucceeds("status");

    thaw.reconfigure().topic(topic, "table: third, " + TestThaw.TRIM);
    assertFails("archive --once", "offsets 0-5", "coldset.");

    thaw.reconfigure()
        .topic(topic, "table: third, earlier-table: second, " + TestThaw.TRIM)
        .archive();
    topic.append(1);
    thaw.reconfigure().topic(topic, "table: third, " + TestThaw.TRIM).start();
    assertConsumersWaitAt(2);
    assertFails("archive --once", "offsets 0-5", "coldset.second", "`earlier-table:`");
    assertThat(topic.starts()).containsExactly(10L);
  }

  @Test
  void anotherWritersTableIsNotServedForALaterTopicOfTheSameName() throws IOException {
    LakeTable.create(thaw.newCatalog(), "lake.events", SparkRows.SCHEMA)
        .append(SparkRows.of(topic.name(), topic.append(10).read()));
    thaw.topic(topic.deleteBefore(10), "table: lake.events").start();
    assertThat(thaw.read(topic)).hasSize(10);
    thaw.close();

    TestTopic reborn =
        topic
            .recreate()
            .appendAt(range(1, 21).stream().mapToLong(time -> time).toArray())
            .deleteBefore(8);
    thaw.reconfigure().topic(reborn, "table: lake.events, watermark: archive-end").start();

    assertThat(Requests.error(firstAnswer(reborn, 0))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    try (var hot = thaw.consumerAt(reborn, 8, Map.of())) {
      assertThat(Clients.readToEnd(hot)).isEqualTo(reborn.read());
    }
    assertEveryoneSays("re-created", "thaw forget");
  }

  @Test
  void aSecondDeploymentKeepsItsOwnTableAndForgetsOnlyForItself(@TempDir Path elsewhere)
      throws IOException {
    try (TestThaw other = new TestThaw(elsewhere, kafka.bootstrap())) {
      other.topic(topic.append(10), TestThaw.KEEP).archive();
      thaw.topic(topic, TestThaw.TRIM).archive();
      assertThat(other.archive().start().read(topic)).hasSize(10);
      other.close();

      assertThat(other.reconfigure().run("forget", "--yes", topic.name()).exitCode()).isZero();
      assertThat(other.run("status").exitCode()).isZero();
      assertThat(other.start().read(topic)).isEmpty();
    }
    thaw.reconfigure().start();
    assertConsumersWaitAt(4);
  }

  @Test
  void aUserWhoMayNotWriteClaimsArchivesAndServesButNeverTrims() throws IOException {
    topic.allowAll("alice");
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("alice"))
        .topic(topic.append(10), TestThaw.KEEP);
    await().until(() -> thaw.archiveFaults().isEmpty());

    thaw.reconfigure()
        .topic(topic, "archive: {trim-kafka: {keep-records: 0, groups-using-thaw: '*'}}");
    assertFails("archive --once", "nothing was trimmed", "WRITE", CLAIMS);
    assertFails("doctor", "nothing can be trimmed", CLAIMS);
    assertThat(assertSucceeds("status")).contains("is not trimmed", CLAIMS);
    assertThat(topic.starts()).containsExactly(0L);

    topic.deleteBefore(6);
    assertThat(Clients.readAll(thaw.start().bootstrap(), topic, KafkaCluster.login("alice")))
        .hasSize(10);
  }

  @Test
  void rowsThatMayHaveBeenLostAreNotPassedUntilTheOperatorAcceptsIt() throws IOException {
    thaw.topic(topic.append(10), TestThaw.TRIM).archive();
    Table table = thaw.table(topic);
    table.newDelete().deleteFromRowFilter(Expressions.alwaysTrue()).commit();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).retainLast(1).commit();
    topic.append(1);
    thaw.with("replay: {refresh-every: 100ms}").start();

    assertThat(Requests.error(firstAnswer(topic, 4))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);

    table.updateProperties().set("thaw.missing-rows", "accept").commit();
    assertThat(SeenRecord.offsets(thaw.archive().read(topic))).containsExactly(10L);
  }

  @Test
  void aClientThatFetchesByNameNeverGetsTheTopicThatHadTheNameAMomentAgo() throws IOException {
    thaw.topic(topic.appendAt(1, 2, 3), "watermark: archive-end, " + TestThaw.KEEP)
        .archive()
        .start();
    try (KafkaSocket wire = thaw.wire()) {
      Callable<List<Long>> fromTheStart =
          () ->
              Requests.offsets(
                  Requests.partitions(
                          wire.call(Requests.fetch(topic, 0), 11, new FetchResponseData()))
                      .get(0));
      await()
          .pollInSameThread()
          .pollDelay(Duration.ZERO)
          .until(fromTheStart, offsets -> offsets.size() == 3);

      topic.recreate().appendAt(4);

      assertThat(
              await()
                  .pollInSameThread()
                  .pollDelay(Duration.ZERO)
                  .until(fromTheStart, offsets -> !offsets.isEmpty()))
          .containsExactly(0L);
    }
  }

  @Test
  void mergedIsRefusedWhereAReplayWouldWait() {
    topic.append(10);
    thaw.entry("pattern: '%s', %s".formatted(topic.name(), TestThaw.TRIM)).archive();
    thaw.catalog().renameTable(TestThaw.tableId(topic), TableIdentifier.of("coldset", "renamed"));

    try (ViewCatalog views = SqlViews.openPrivate(thaw.config(), thaw.folder.resolve("scratch"))) {
      assertThatThrownBy(
              () -> views.loadTable(TableIdentifier.of("merged", TestThaw.tableId(topic).name())))
          .hasMessageContaining("offsets 0-9");
    }
  }

  /** Every way past the offset gets a retriable error. */
  private void assertConsumersWaitAt(long offset) throws IOException {
    assertThat(Requests.error(firstAnswer(topic, offset))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    try (KafkaSocket wire = thaw.wire()) {
      for (long time : List.of(ListOffsetsRequest.EARLIEST_TIMESTAMP, 0L)) {
        assertThat(Errors.forCode(Requests.listOffsets(wire, topic, time, 7).errorCode()))
            .as("time %d", time)
            .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
      }
    }
  }

  private void assertEveryoneSays(String... said) {
    awaitFaultGauge(topic, 1);
    Stream.of("status", "verify", "doctor").forEach(command -> assertFails(command, said));
  }
}
