package dev.thaw.integration.sql;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SparkRows;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.Test;

/**
 * What DuckDB's Iceberg extension and ClickHouse require of a catalog, as read from their source.
 * Neither program runs here, so these tests look at the replies and the files as they would.
 */
class EngineRulesTest extends SqlFixture {
  private static final List<String> VIEWS = List.of("coldset", "hotset", "merged");

  @Test
  void thawsOwnTableSuitsBothWhileItsColumnsGrow() throws IOException {
    TestTopic topic = send(kafka.newTopic("own", 1), "{'a':1}", "{'a':2}");
    thaw.topic(topic, RealEngineSuite.EVENTS + TestThaw.KEEP).archive();
    topic.deleteBefore(1);
    start();
    assertListable();

    // The views gain these columns one by one, and the archive both at once.
    Set<Integer> versions = new HashSet<>();
    for (String record : List.of("{'b':1}", "{'c':1}")) {
      send(topic, record);
      assertAllReadable();
      versions.add(version(load("merged")));
    }
    thaw.archive();
    assertAllReadable();
    versions.add(version(load("merged")));
    assertThat(versions).as("ClickHouse sees a change by the version").hasSize(3);
  }

  @Test
  void soDoesASharedTableWithRequiredColumnsAndRepeats() throws IOException {
    TestTopic topic = kafka.newTopic("shared", 1).append(4);
    LakeTable table = LakeTable.create(thaw.newCatalog(), "lake.events", SparkRows.SCHEMA);
    table.table().updateSchema().allowIncompatibleChanges().requireColumn("offset").commit();
    var rows = SparkRows.of(topic.name(), topic.read());
    table.append(rows.subList(0, 2));
    table.append(List.of(rows.get(1), rows.get(2), SparkRows.of("other", topic.read()).get(0)));
    thaw.topic(topic, "sql: {name: events}, table: lake.events");
    start();

    assertAllReadable();
  }

  private void assertListable() throws IOException {
    JsonNode config = get("config?warehouse=thaw");
    assertThat(config.path("defaults").isObject()).isTrue();
    assertThat(config.path("overrides").isObject()).isTrue();
    // DuckDB calls only what is listed, under these very names.
    assertThat(config.path("endpoints"))
        .extracting(JsonNode::asText)
        .contains(
            "GET /v1/{prefix}/namespaces",
            "GET /v1/{prefix}/namespaces/{namespace}/tables",
            "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}");
    assertThat(get("namespaces").path("namespaces")).hasSize(3);
    for (String view : VIEWS) {
      // ClickHouse descends for as long as it is given children.
      assertThat(get("namespaces?parent=" + view).path("namespaces")).hasToString("[]");
      JsonNode tables = get("namespaces/" + view + "/tables");
      assertThat(tables.findValuesAsText("name")).containsExactly("events");
      assertThat(tables.hasNonNull("next-page-token")).isFalse();
    }
  }

  private void assertAllReadable() throws IOException {
    for (String view : VIEWS) {
      long began = System.currentTimeMillis();
      JsonNode reply = load(view);
      JsonNode metadata = reply.get("metadata");
      Table table = engine.load(view + ".events");
      assertCurrentAsOf(began, metadata);
      assertFoundByPath(reply, table);
      assertSchemaIdsAgree(table);
      assertCountableFromTotals(table);
    }
  }

  /** DuckDB takes the last snapshot before its transaction, by the log or by the dates alone. */
  private static void assertCurrentAsOf(long began, JsonNode metadata) {
    assertThat(metadata.get("last-updated-ms").asLong()).isLessThanOrEqualTo(began);
    for (String list : List.of("snapshot-log", "snapshots")) {
      assertThat(
              metadata
                  .get(list)
                  .valueStream()
                  .filter(entry -> entry.get("timestamp-ms").asLong() <= began)
                  .max(Comparator.comparingLong(entry -> entry.get("timestamp-ms").asLong()))
                  .map(entry -> entry.get("snapshot-id")))
          .as(list)
          .contains(metadata.get("current-snapshot-id"));
    }
  }

  /** ClickHouse reads the metadata file itself, by its path below the table's location. */
  private static void assertFoundByPath(JsonNode reply, Table table) throws IOException {
    String file = reply.get("metadata-location").asText();
    assertThat(table.location()).contains("://");
    assertThat(file).startsWith(table.location() + "/").endsWith(".metadata.json");
    assertThat(version(reply)).isNotNegative();
    assertThat(
            JsonUtil.mapper()
                .readTree(Files.readString(Path.of(URI.create(file))))
                .get("current-snapshot-id"))
        .isEqualTo(reply.at("/metadata/current-snapshot-id"));
  }

  /** ClickHouse takes in each manifest's schema, and refuses an id with two meanings. */
  private static void assertSchemaIdsAgree(Table table) throws IOException {
    assertThat(table.schemas()).containsKey(table.currentSnapshot().schemaId());
    for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
      try (InputStream in = table.io().newInputFile(manifest.path()).newStream();
          DataFileStream<Object> avro = new DataFileStream<>(in, new GenericDatumReader<>())) {
        Schema carried = SchemaParser.fromJson(avro.getMetaString("schema"));
        assertThat(table.schemas().get(carried.schemaId()).asStruct())
            .as("schema %d", carried.schemaId())
            .isEqualTo(carried.asStruct());
      }
    }
  }

  /** ClickHouse answers {@code count()} from the summary. */
  private static void assertCountableFromTotals(Table table) {
    Map<String, String> summary = table.currentSnapshot().summary();
    assertThat(Engine.rows(table))
        .hasSize(
            Integer.parseInt(summary.get(SnapshotSummary.TOTAL_RECORDS_PROP))
                - Integer.parseInt(summary.get(SnapshotSummary.TOTAL_POS_DELETES_PROP)));
  }

  /** ClickHouse parses what is before the first dash of the name as an int. */
  private static int version(JsonNode reply) {
    String name = FileNames.name(reply.get("metadata-location").asText());
    return Integer.parseInt(name.substring(0, name.indexOf('-')));
  }

  private JsonNode load(String view) throws IOException {
    return get("namespaces/" + view + "/tables/events");
  }

  private JsonNode get(String path) throws IOException {
    return JsonUtil.mapper().readTree(thaw.http("/iceberg/v1/" + path));
  }
}
