package dev.thaw.integration.replay;

import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.TestRegistry;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A table's changes, as Kafka's clients and Thaw's commands see them. */
class ChangesTopicTest extends EndToEnd {
  private static final String CHANGES = "source: table, table: lake.jobs, changes: {key: [id]}";

  private LakeTable table;

  @BeforeEach
  void createTable() {
    table =
        LakeTable.create(thaw.newCatalog(), "lake.jobs", TestSchemas.of("id long, name string"));
    thaw.with(NEVER_REFRESH);
  }

  @Test
  void consumersFiltersAndSearchesGetTheChangesAndNeverTheNotes() {
    table.append(List.of(row("id", 1L, "name", "a"), row("id", 2L, "name", "b")));
    // This stand-in has the partition in which the changelog keeps its notes.
    TestTopic topic = kafka.newTopic("jobs", 2);
    TestTopic ones = new TestTopic(kafka, "ones-" + UUID.randomUUID(), Uuid.ZERO_UUID, 1);
    thaw.topic(topic, CHANGES + ", where: \"name <> 'done'\"")
        .topic(ones, "source: topic, from: %s, where: \"kafka_key = '1'\"".formatted(topic.name()))
        .start();

    try (var consumer = Clients.consumer(thaw.bootstrap(), Map.of())) {
      consumer.assign(topic.partitions());
      consumer.seekToBeginning(topic.partitions());
      assertThat(Clients.readToEnd(consumer))
          .extracting(ChangesTopicTest::show)
          .containsExactly("1=a", "2=b");
      table.deleteEqual("id", 1L);
      assertThat(Clients.pollUntil(consumer, records -> !records.isEmpty()))
          .extracting(ChangesTopicTest::show)
          .containsExactly("1=null");
    }
    assertThat(thaw.read(ones)).extracting(ChangesTopicTest::show).containsExactly("1=a", "1=null");
    assertThat(thaw.run("read", topic.name(), "--where", "name = 'b'").output())
        .contains("{\"id\":2,\"name\":\"b\"}")
        .doesNotContain("\"id\":1");
    assertThat(assertSucceeds("verify " + topic.name())).contains("3 rows");
    thaw.close();
    assertThat(assertSucceeds("doctor")).contains("its changes are kept in", "read path: tuned");
  }

  @Test
  void badRowsAreReportedAndTriedAgainWithAnotherSchema() throws IOException {
    table.append(
        List.of(
            row("id", 1L, "name", "a"),
            row("id", 1L, "name", "b"),
            row("id", 2L, "name", "z"),
            row("name", "a")));
    String avro =
        "{'type': 'record', 'name': 'Job', 'fields': [{'name': 'name', 'type': ['null', {'type': 'enum', 'name': 'Name', 'symbols': [%s]}]}]}"
            .replace('\'', '"');
    String settings = CHANGES + ", rebuild: {key: string, value: {format: avro, schema-id: %d}}";
    TestTopic topic = new TestTopic(kafka, "jobs-" + UUID.randomUUID(), Uuid.ZERO_UUID, 1);
    String[] warnings = {
      "duplicate keys, of which only the newest row is served: 1",
      "key is null or cannot be encoded, which are not served: 1",
      "whose keys have a tombstone instead: 1"
    };
    try (TestRegistry registry =
            new TestRegistry(List.of(avro.formatted("\"b\""), avro.formatted("\"b\", \"z\"")));
        CapturedLogs logs = CapturedLogs.ofThaw()) {
      thaw.with(registry.config()).topic(topic, settings.formatted(1)).start();
      assertThat(thaw.read(topic))
          .extracting(record -> record.value() == null)
          .containsExactly(false, true);
      assertThat(String.join("\n", logs.lines())).contains(warnings);
      assertThat(thaw.http("/")).contains(warnings);
      assertThat(thaw.metric("thaw_changes_bad_rows", topic)).isEqualTo(3);
      thaw.close();
      assertThat(assertSucceeds("status")).contains(warnings);
      // This registry does not answer the doctor's own probe.
      assertThat(thaw.run("doctor").output()).contains(warnings);
      assertThat(
              new ObjectMapper().readTree(assertSucceeds("status --json")).at("/topics/0/changes"))
          .hasToString("{\"duplicate_keys\":1,\"keyless_rows\":1,\"unencodable_rows\":1}");

      thaw.reconfigure().topic(topic, settings.formatted(2)).start();
      assertThat(thaw.read(topic))
          .extracting(record -> Utils.utf8(record.key()) + " " + (record.value() != null))
          .containsExactly("1 true", "2 false", "2 true");
    }
  }

  private static String show(SeenRecord record) {
    return Utils.utf8(record.key())
        + "="
        + (record.value() == null
            ? "null"
            : Utils.utf8(record.value()).replaceFirst(".*\"name\":\"(.*)\"}", "$1"));
  }
}
