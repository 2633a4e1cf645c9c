package dev.thaw.integration.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Topics whose past is in a table that something else wrote, and may still be writing. */
class OtherWritersTest extends EndToEnd {
  private LakeTable table;

  @BeforeEach
  void createTable() {
    table = LakeTable.create(thaw.newCatalog(), "lake.events", SparkRows.SCHEMA);
    thaw.with(NEVER_REFRESH);
  }

  @Test
  void topicsThatShareATableEachGetTheirOwnRowsAndABrokenEntryHarmsNoOther() {
    TestTopic one = kafka.newTopic("shared", 2).append(20);
    TestTopic other = kafka.newTopic("shared", 1).append(7);
    TestTopic broken = kafka.newTopic("broken", 1).append(1).deleteBefore(1);
    List<SeenRecord> ofOne = copy(one, record -> true);
    List<SeenRecord> ofOther = copy(other, record -> true);
    one.deleteBefore(15);
    other.deleteBefore(7);
    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.topic(broken, "table: lake.events, layout: {offset: nope}")
          .entry("pattern: 'shared-.*', table: lake.events")
          .start();

      assertThat(thaw.read(one)).isEqualTo(ofOne);
      assertThat(thaw.read(other)).isEqualTo(ofOther);
      assertThat(logs.lines())
          .anyMatch(line -> line.contains("no column nope") && line.contains("`layout.offset`"));
    }
    assertThat(table.table().snapshots()).as("Thaw commits nothing").hasSize(2);
  }

  @Test
  void belowAnArchiveEndWatermarkWhatTheTableLacksComesFromTheBroker() throws IOException {
    TestTopic topic = kafka.newTopic("lagging", 1);
    for (int i = 0; i < 6; i++) {
      topic.append(1000);
    }
    List<SeenRecord> all =
        copy(
            topic,
            record ->
                record.offset() < 5500 && record.offset() / 500 != 8 && record.offset() != 5200);
    thaw.topic(topic, "table: lake.events, watermark: archive-end").start();

    assertThat(
            Clients.readAll(thaw.bootstrap(), topic, Map.of("max.partition.fetch.bytes", 10_000)))
        .isEqualTo(all);
    assertThat(thaw.metric("thaw_cold_bytes_total", topic))
        .as("the rest comes from Iceberg")
        .isGreaterThan(30_000);
  }

  @Test
  void aTableThatIsLongerThanTheTopicDoesNotStandInForIt() {
    TestTopic old = kafka.newTopic("reborn", 1).append(10);
    copy(old, record -> true);
    TestTopic topic = old.recreate().appendAt(1, 2);

    assertThat(thaw.topic(topic, "table: lake.events, watermark: archive-end").start().read(topic))
        .isEqualTo(topic.read());
  }

  @Test
  void aCommitThatCameOutOfOrderIsSeenBeforeItsOffsetsAreSteppedOver() {
    TestTopic topic = kafka.newTopic("late", 1).append(30);
    List<SeenRecord> all = copy(topic, record -> record.offset() / 10 != 1);
    thaw.topic(topic, "table: lake.events").start();
    topic.deleteBefore(5);
    assertThat(thaw.read(topic)).isEqualTo(all);

    table.append(SparkRows.of(topic.name(), all.subList(10, 20)));
    topic.deleteBefore(25);

    try (var consumer = thaw.consumerAt(topic, 0, Map.of())) {
      assertThat(Clients.readToEnd(consumer)).isEqualTo(all);
    }
  }

  @Test
  void rebuiltRecordsNeverReplaceThoseThatTheBrokerHas() {
    TestTopic topic = kafka.newTopic("typed", 1).append(4);
    LakeTable.create(
            thaw.catalog(),
            "lake.typed",
            TestSchemas.of("id long, kafka_partition int, kafka_offset long, kafka_timestamp long"))
        .append(
            range(0, 4).stream()
                .map(
                    id ->
                        LakeTable.row(
                            "id",
                            id,
                            "kafka_partition",
                            0,
                            "kafka_offset",
                            id,
                            "kafka_timestamp",
                            1L))
                .toList());
    topic.deleteBefore(2);
    thaw.topic(
            topic, "table: lake.typed, watermark: archive-end, rebuild: {value: json, key: [id]}")
        .start();

    assertThat(thaw.read(topic))
        .extracting(record -> Utils.utf8(record.key()) + " " + Utils.utf8(record.value()))
        .containsExactly("0 {\"id\":0}", "1 {\"id\":1}", "key value 2", "key value 3");
  }

  @Test
  void afterAHandOverTheEarlierTableKeepsItsOffsets() {
    TestTopic topic =
        kafka
            .newTopic("handed", 1)
            .appendAt(range(100, 120).stream().mapToLong(time -> time).toArray());
    List<SeenRecord> all = new ArrayList<>(copy(topic, record -> true));
    topic.deleteBefore(12).appendAt(200, 201);
    thaw.topic(topic, "table: lake.events, " + TestThaw.KEEP);
    assertThat(thaw.archiveFaults())
        .singleElement()
        .asString()
        .contains("never writes to it", "`earlier-table:`");

    all.addAll(topic.read().subList(8, 10));
    thaw.reconfigure()
        .topic(topic, "earlier-table: lake.events, " + TestThaw.TRIM)
        .archive()
        .start();
    topic.appendAt(300);
    all.addAll(topic.read());

    assertThat(thaw.read(topic)).hasSize(23).isEqualTo(all);
    try (var consumer = Clients.consumer(thaw.bootstrap(), Map.of())) {
      assertThat(
              Stream.of(0L, 105L, 115L, 150L, 250L)
                  .map(
                      time ->
                          consumer
                              .offsetsForTimes(Map.of(topic.partition(0), time))
                              .get(topic.partition(0))
                              .offset()))
          .containsExactly(0L, 5L, 15L, 20L, 22L);
    }
  }

  @Test
  void statusAndVerifyReadAnotherWritersTable() throws Exception {
    TestTopic topic = kafka.newTopic("looked", 1).append(10);
    copy(topic, record -> record.offset() < 8 && record.offset() != 5);
    table.append(List.of(LakeTable.row("topic", topic.name(), "partition", 0)));
    thaw.topic(topic.deleteBefore(3), "table: lake.events");

    try (ChildProcess status = thaw.command("status");
        ChildProcess verify = thaw.command("verify")) {
      assertThat(List.of(status.exitCode(), verify.exitCode()))
          .as(status.stderr())
          .containsExactly(0, 1);
      assertThat(status.stdout())
          .contains(
              "0          0-7   3-9  2    -",
              "without a partition or an offset, which are not served: 1");
      assertThat(verify.stdout())
          .contains(
              "Read 7 rows of lake.events, and compared 5",
              "in Kafka but not in the table",
              "offset 5");
    }
  }

  /** Writes some of the topic's records to the table, and returns all of them. */
  private List<SeenRecord> copy(TestTopic topic, Predicate<SeenRecord> written) {
    List<SeenRecord> all = topic.read();
    table.append(SparkRows.of(topic.name(), all.stream().filter(written).toList()));
    return all;
  }
}
