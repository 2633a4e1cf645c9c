package dev.thaw.integration.replay;

import static dev.thaw.testkit.LakeTable.row;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.KeptFileIO;
import dev.thaw.integration.support.KeptFolders;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each changelog in {@code src/test/kept-changes} must serve for ever what its {@code records.txt}
 * says, and go on from its notes. Those folders never change. To add one, run this test with {@code
 * -Dthaw.keep=NAME}.
 */
class KeptChangesTest {
  private static final Path KEPT = Path.of("src/test/kept-changes");
  private static final String RECORDS = "records.txt";
  private static final TestTopic TOPIC =
      new TestTopic(KafkaCluster.shared(), "kept_jobs", Uuid.ZERO_UUID, 2);

  static Stream<Path> changelogs() throws IOException {
    return KeptFolders.in(KEPT, KeptChangesTest::write);
  }

  @ParameterizedTest
  @MethodSource("changelogs")
  void servesItsRecordsAndSendsOnlyWhatHasChangedSince(Path kept, @TempDir Path folder)
      throws IOException {
    try (Stream<Path> files = Files.walk(kept)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(kept.relativize(file)));
      }
    }
    List<String> expected = Files.readAllLines(kept.resolve(RECORDS));
    try (TestThaw thaw = thawIn(folder)) {
      // Without the snapshot that was sent, every row is compared with its stored digest.
      LakeTable table = new LakeTable(load(thaw, "lake.jobs"));
      table.deleteByRewriting(row -> Long.valueOf(3).equals(row.getField("id")));
      table.expire();

      List<String> records = lines(thaw.start());
      assertThat(records).containsAll(expected).hasSize(expected.size() + 1);
      assertThat(records)
          .filteredOn(line -> !expected.contains(line))
          .singleElement()
          .asString()
          .endsWith("\t3\tnull");
      assertThat(thaw.metric("thaw_changes_bad_rows", TOPIC)).isEqualTo(2);
    }
  }

  private static void write(Path target) throws IOException {
    try (TestThaw thaw = thawIn(target)) {
      LakeTable table =
          LakeTable.create(
              thaw.newCatalog(),
              "lake.jobs",
              TestSchemas.of(
                  "id long, name string, open boolean, ratio float, day date, time time,"
                      + " at timestamptz, local timestamp, uid uuid, raw binary,"
                      + " owner struct<n int>, tags list<string>, more map<string, double>"));
      table.table().updateSchema().addColumn("pay", Types.DecimalType.of(9, 2)).commit();
      OffsetDateTime at = OffsetDateTime.parse("2026-01-02T03:04:05.678901Z");
      Map<String, Object> full = row("id", 1L, "name", "Zürich", "open", true, "ratio", 0.1f);
      full.putAll(row("day", at.toLocalDate(), "time", at.toLocalTime(), "at", at));
      full.putAll(row("local", at.toLocalDateTime(), "uid", new UUID(1, 2)));
      full.putAll(row("raw", ByteBuffer.wrap(new byte[] {-1}), "owner", row("n", 7)));
      full.putAll(row("tags", List.of("a", "b"), "more", Map.of("x", 1.5, "y", -0.0)));
      full.put("pay", new BigDecimal("12.30"));
      table.append(
          List.of(full, row("id", 2L), row("id", 3L), row("id", 4L), row("name", "no key")));
      thaw.start().read(TOPIC);
      table.append(List.of(row("id", 4L, "name", "a duplicate")));
      table.deleteEqual("id", 2L);
      Files.write(target.resolve(RECORDS), lines(thaw));
      thaw.close();
      // Nothing reads the tables' history, which would be most of the folder.
      for (Table each : List.of(table.table(), load(thaw, "coldset.thaw_ledger_kept_jobs"))) {
        new LakeTable(each).expire();
        Engine.metadata(each)
            .previousFiles()
            .forEach(earlier -> each.io().deleteFile(earlier.file()));
      }
    }
    Files.delete(target.resolve("thaw.yaml"));
    Files.delete(target.resolve("served.yaml"));
  }

  private static TestThaw thawIn(Path folder) {
    TestThaw thaw =
        new TestThaw(folder, KafkaCluster.shared().bootstrap())
            .catalogKeys(
                Map.of(
                    "warehouse", "kept://warehouse",
                    "io-impl", KeptFileIO.class.getName(),
                    "kept.folder", folder.toAbsolutePath()))
            .topic(TOPIC, "source: table, table: lake.jobs, changes: {key: [id]}, partitions: 2")
            .with("sql: false");
    thaw.plainConfigFile();
    return thaw;
  }

  private static Table load(TestThaw thaw, String name) {
    return thaw.catalog().loadTable(TableIdentifier.parse(name));
  }

  private static List<String> lines(TestThaw thaw) {
    return thaw.read(TOPIC).stream()
        .map(
            record ->
                "%d\t%d\t%d\t%s\t%s"
                    .formatted(
                        record.partition(),
                        record.offset(),
                        record.timestamp(),
                        Utils.utf8(record.key()),
                        record.value() == null ? "null" : Utils.utf8(record.value())))
        .toList();
  }
}
