package dev.thaw.integration.replay;

import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ProxyServer;
import dev.thaw.integration.support.KeptFileIO;
import dev.thaw.integration.support.KeptFolders;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each folder in {@code src/test/kept-ledgers} has three table topics with ledgers of one version,
 * which must serve for ever what its {@code records.txt} says. Those folders never change. To add
 * one, run this test with {@code -Dthaw.keep=NAME}.
 */
class KeptLedgerTest {
  private static final Path KEPT = Path.of("src/test/kept-ledgers");
  private static final String RECORDS = "records.txt";
  private static final List<String> FOLLOWED = List.of("kept_appended", "kept_lineage");
  private static final String BY_COLUMN = "kept_column";

  @TempDir Path folder;

  static Stream<Path> ledgers() throws IOException {
    return KeptFolders.in(KEPT, KeptLedgerTest::write);
  }

  @ParameterizedTest
  @MethodSource("ledgers")
  void itServesTheSameAndFromThenOnOnlyAnUpdateIsNew(Path kept) throws IOException {
    List<String> before = copy(kept);
    assertThat(serve(folder)).isEqualTo(before);

    with(
        folder,
        catalog -> {
          for (String topic : FOLLOWED) {
            assertThat(load(catalog, "coldset.thaw_ledger_" + topic).table().properties())
                .as("what an older Thaw refuses")
                .containsEntry("thaw.ledger-version", "2");
            renameOne(catalog, topic).expire();
          }
        });

    assertOnlyTheRenamedRowsAreNew(before);
  }

  @ParameterizedTest
  @MethodSource("ledgers")
  void anUpdateFromBeforeTheFirstStartIsSent(Path kept) throws IOException {
    List<String> before = copy(kept);

    with(folder, catalog -> FOLLOWED.forEach(topic -> renameOne(catalog, topic)));

    assertOnlyTheRenamedRowsAreNew(before);
  }

  private void assertOnlyTheRenamedRowsAreNew(List<String> before) throws IOException {
    List<String> after = serve(folder);
    assertThat(after)
        .filteredOn(line -> !line.contains("renamed"))
        .isEqualTo(
            before.stream()
                .filter(line -> line.startsWith(BY_COLUMN) || !line.contains("\"id\":1,"))
                .toList());
    for (String topic : FOLLOWED) {
      long last = of(topic, before).mapToLong(KeptLedgerTest::offset).max().orElseThrow();
      assertThat(of(topic, after).filter(line -> line.contains("renamed")))
          .singleElement()
          .matches(line -> offset(line) > last);
    }
  }

  /** Rewrites every file. */
  private static LakeTable renameOne(Catalog catalog, String topic) {
    LakeTable table = load(catalog, "lake." + topic);
    table.deleteByRewriting(
        row -> {
          if (row.getField("id").equals(1L)) {
            row.setField("name", "renamed");
          }
          return false;
        });
    return table;
  }

  private List<String> copy(Path kept) throws IOException {
    try (Stream<Path> files = Files.walk(kept)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(kept.relativize(file)));
      }
    }
    return Files.readAllLines(kept.resolve(RECORDS));
  }

  /** Each table has a compacted file, a later one with a delete, and a column that came between. */
  private static void write(Path target) throws IOException {
    List<String> topics = Stream.concat(FOLLOWED.stream(), Stream.of(BY_COLUMN)).toList();
    with(
        target,
        catalog -> {
          for (String topic : topics) {
            LakeTable.create(
                    catalog,
                    "lake." + topic,
                    TestSchemas.of("id long, name string, open boolean, at timestamptz"),
                    spec -> spec,
                    Map.of("format-version", topic.equals("kept_lineage") ? "3" : "2"))
                .append(rows(0, 4));
          }
        });
    serve(target);
    with(
        target,
        catalog -> {
          for (String topic : topics) {
            LakeTable table = load(catalog, "lake." + topic);
            table.compact();
            table
                .table()
                .updateSchema()
                .addColumn("sizes", Types.ListType.ofRequired(1, Types.DoubleType.get()))
                .commit();
            table.deletePosition(table.append(rows(4, 7)).get(0), 1);
          }
        });
    Files.write(target.resolve(RECORDS), serve(target));
    // Nothing reads the tables' earlier metadata, which would be most of the folder.
    with(
        target,
        catalog ->
            Stream.of("lake", "coldset")
                .flatMap(namespace -> catalog.listTables(Namespace.of(namespace)).stream())
                .map(catalog::loadTable)
                .forEach(KeptLedgerTest::deleteEarlierMetadata));
    Files.delete(target.resolve("thaw.yaml"));
  }

  private static void deleteEarlierMetadata(Table table) {
    ((HasTableOperations) table)
        .operations()
        .current()
        .previousFiles()
        .forEach(earlier -> table.io().deleteFile(earlier.file()));
  }

  private static List<Map<String, Object>> rows(long from, long to) {
    OffsetDateTime at = OffsetDateTime.parse("2026-01-01T10:30:00.123456Z");
    return LongStream.range(from, to)
        .mapToObj(
            id ->
                row(
                    "id",
                    id,
                    "name",
                    "Zürich " + id,
                    "open",
                    id % 2 == 0,
                    "at",
                    at,
                    "sizes",
                    List.of(1.5)))
        .toList();
  }

  /** Returns a line for each record: its topic, partition, offset, timestamp, key and value. */
  private static List<String> serve(Path folder) throws IOException {
    int port = FreePorts.take(4);
    List<String> lines = new ArrayList<>();
    try (ProxyServer server = ProxyServer.start(config(folder, port), false)) {
      for (String name : Stream.concat(FOLLOWED.stream(), Stream.of(BY_COLUMN)).toList()) {
        TestTopic topic = new TestTopic(KafkaCluster.shared(), name, Uuid.ZERO_UUID, 2);
        Clients.readAll("127.0.0.1:" + (port + 1), topic, Map.of())
            .forEach(
                record ->
                    lines.add(
                        "%s\t%d\t%d\t%d\t%s\t%s"
                            .formatted(
                                name,
                                record.partition(),
                                record.offset(),
                                record.timestamp(),
                                record.key() == null ? "" : Utils.utf8(record.key()),
                                Utils.utf8(record.value()))));
      }
    }
    return lines;
  }

  private static ThawConfig config(Path folder, int port) throws IOException {
    return ThawConfig.load(
        Files.writeString(
            folder.resolve("thaw.yaml"),
"""
kafka: {bootstrap: "%s"}
http: {listen: "127.0.0.1:%d"}
proxy: {listen: "127.0.0.1:%d"}
catalog: {type: jdbc, uri: "jdbc:sqlite:catalog.db", warehouse: "kept://warehouse", io-impl: %s, kept.folder: "%s"}
sql: false
topics:
  - {name: kept_appended, source: table, table: lake.kept_appended, partitions: 2, rebuild: {key: [id]}}
  - {name: kept_lineage, source: table, table: lake.kept_lineage, partitions: 2, rebuild: {key: [id]}, offsets: row-ids}
  - {name: kept_column, source: table, table: lake.kept_column, partitions: 2, offsets: {column: id}}
"""
                .formatted(
                    KafkaCluster.shared().bootstrap(),
                    port,
                    port + 1,
                    KeptFileIO.class.getName(),
                    folder.toAbsolutePath())));
  }

  private static void with(Path folder, Consumer<Catalog> work) throws IOException {
    Catalog catalog = CatalogFactory.openOrCreate(config(folder, FreePorts.take(4)).catalog());
    try {
      work.accept(catalog);
    } finally {
      CatalogFactory.close(catalog);
    }
  }

  private static LakeTable load(Catalog catalog, String name) {
    return new LakeTable(catalog.loadTable(TableIdentifier.parse(name)));
  }

  private static Stream<String> of(String topic, List<String> lines) {
    return lines.stream().filter(line -> line.startsWith(topic));
  }

  private static long offset(String line) {
    return Long.parseLong(line.split("\t", -1)[2]);
  }
}
