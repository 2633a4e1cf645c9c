package dev.thaw.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.security.SaslTest;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.kafka.common.acl.AclOperation;
import org.junit.jupiter.api.Test;

/** What {@code thaw doctor} finds, and that it changes nothing. */
class DoctorTest extends EndToEnd {
  @Test
  void saysEachTopicsLayoutWhatItLacksAndItsReadPath() throws Exception {
    TestTopic own = kafka.newTopic("own", 1).append(3);
    thaw.topic(own, TestThaw.KEEP).archive();
    TestTopic sunk = kafka.newTopic("sunk", 1);
    LakeTable.create(
            thaw.catalog(),
            "lake.sunk",
            TestSchemas.of("id long, kafka_partition int, kafka_offset long, kafka_timestamp long"))
        .append(
            List.of(
                LakeTable.row("kafka_partition", 0, "kafka_offset", 0L), LakeTable.row("id", 1L)));
    TestTopic saved = kafka.newTopic("saved", 1).append(3);
    List<SeenRecord> records = saved.read();
    Collections.reverse(records);
    LakeTable.create(thaw.catalog(), "lake.saved", SparkRows.SCHEMA)
        .append(SparkRows.of(saved.name(), records));
    String table = "table-" + UUID.randomUUID();
    thaw.topic(sunk, "table: lake.sunk, rebuild: {value: json}")
        .topic(saved, "table: lake.saved")
        .entry("name: %s, source: table, table: lake.sunk, offsets: append-order".formatted(table));

    try (ChildProcess doctor = thaw.command("doctor")) {
      assertThat(doctor.exitCode()).as(doctor.stdout() + doctor.stderr()).isZero();
      assertThat(doctor.stdout())
          .containsSubsequence(
              own.name(),
              "can be written",
              "layout: thaw",
              "replay is exact",
              "read path: tuned. Files: 1",
              saved.name(),
              "layout: spark",
              "replay is exact",
              "generic, because their rows are not in order",
              "sorted by partition and offset",
              sunk.name(),
              "layout: streambased",
              "it lacks keys, headers, tombstones",
              "values are rebuilt as json from id",
              "not served: 1",
              table,
              "may create its empty stand-in",
              "offsets come from append-order",
              "/iceberg, for this machine",
              "scratch files can be written",
              "Failures: 0. Warnings: 2.");
    }
    assertThat(thaw.catalog().listTables(Namespace.of("coldset")))
        .containsExactly(TestThaw.tableId(own));
    assertThat(KafkaCluster.get(kafka.admin().listTopics().names())).doesNotContain(table);
  }

  @Test
  void namesEveryFaultWithItsFix() throws Exception {
    TestTopic locked = kafka.newTopic("a-locked", 1);
    SaslTest.allow(locked, "alice", AclOperation.READ);
    TestTopic tableless = kafka.newTopic("b-tableless", 1);
    TestTopic taken = kafka.newTopic("c-taken", 1).append(1);
    Stream.of(tableless, taken)
        .forEach(topic -> SaslTest.allow(topic, "alice", AclOperation.DESCRIBE));
    LakeTable.create(thaw.newCatalog(), "lake.plain", TestSchemas.of("id string"));
    Files.writeString(thaw.folder.resolve("blocked"), "");
    thaw.catalog()
        .buildTable(TestThaw.tableId(locked), TestSchemas.of("id long"))
        .withLocation(thaw.folder.resolve("blocked/table").toString())
        .withProperty(
            TableProperties.WRITE_METADATA_LOCATION, thaw.folder.resolve("metadata").toString())
        .create();
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("alice"))
        .with(
            "schema-registry: {url: 'http://127.0.0.1:%d'}\narchiver: {group-id: closed}\ntables: [lake.gone]\nsql: {scratch: blocked}"
                .formatted(FreePorts.take(1)))
        .topic(locked, TestThaw.TRIM)
        .topic(tableless, "table: lake.missing")
        .topic(taken, "source: table, table: lake.plain, offsets: {column: id}");

    try (ChildProcess doctor = thaw.command("doctor")) {
      assertThat(doctor.exitCode()).as(doctor.stderr()).isOne();
      assertThat(doctor.stdout().lines().filter(line -> line.startsWith("  FAIL")))
          .as(doctor.stdout())
          .satisfiesExactly(
              line ->
                  assertThat(line).contains("nothing can be trimmed", "on topic __thaw_history"),
              line -> assertThat(line).contains("may not READ group closed"),
              line -> assertThat(line).contains("the schema registry at"),
              line -> assertThat(line).contains("lacks [DELETE, DESCRIBE_CONFIGS]"),
              line -> assertThat(line).contains("cannot write, read and delete a file in"),
              line -> assertThat(line).contains("was not created by Thaw"),
              line -> assertThat(line).contains("lake.missing does not exist. Correct `table:`"),
              line -> assertThat(line).contains("holds data in Kafka"),
              line -> assertThat(line).contains("column id", "Correct `offsets.column`"),
              line -> assertThat(line).contains("lake.gone does not exist. Correct `tables:`"));
      assertThat(doctor.stdout()).contains("warn  hotset and merged cannot be served");
      assertThat(doctor.stdout() + doctor.stderr()).doesNotContain("alice-secret");
    }
  }
}
