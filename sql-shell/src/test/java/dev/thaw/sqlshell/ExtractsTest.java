package dev.thaw.sqlshell;

import static dev.thaw.testkit.LakeTable.row;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.sql.extract.NotExtractableException;
import dev.thaw.storage.sql.extract.TableExtractor;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries whose pages DuckDB decodes itself. The files are not on the disk, as in a cloud. */
class ExtractsTest {
  @TempDir Path folder;
  private Lake lake;

  @BeforeEach
  void createLake() {
    lake = new Lake(folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void deletesHitTheirRowsWhenEarlierRowGroupsAreSkipped(String version) throws Exception {
    LakeTable table =
        table(
            "id long, name string",
            Map.of("format-version", version, TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "1"));
    DataFile file = table.append(numbered(0, 1000)).get(0);
    assertThat(file.splitOffsets()).hasSize(10);
    table.deletePosition(file, 700);
    String near = "SELECT list(id ORDER BY id) FROM t WHERE id BETWEEN 698 AND 702";
    assertThat(lake.extractedRows(near)).containsExactly("[[698,699,701,702]]");

    table.deleteEqual("name", "n699");
    table.deleteEqual("name", "n702");
    table.append(numbered(702, 703));
    table.table().updateSchema().deleteColumn("name").commit();
    assertThat(lake.extractedRows(near)).containsExactly("[[698,701,702]]");
    assertThat(lake.extractedRows("SELECT count(*) FROM t")).containsExactly("[998]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name::INT = 1",
        "name::INT = id",
        "CASE WHEN name = '1' THEN true ELSE error(name) END"
      })
  void noExpressionSeesADeletedRow(String condition) throws Exception {
    LakeTable table = table("id long, name string", Map.of());
    List<? extends Map<String, ?>> rows =
        LongStream.range(0, 100)
            .mapToObj(i -> row("id", 1L, "name", i == 50 ? "secret" : "1"))
            .toList();
    table.deletePosition(table.append(rows).get(0), 50);

    assertThat(lake.extractedRows("SELECT count(*) FROM t WHERE " + condition))
        .containsExactly("[99]");
  }

  @Test
  void followsEachFieldByItsIdAtAnyDepth() throws Exception {
    LakeTable table =
        table(
            "n int, f float, s struct<a int, b string, c int>, l list<struct<x int, y int>>",
            Map.of());
    table.append(
        List.of(
            row(
                "n",
                1,
                "f",
                0.5f,
                "s",
                row("a", 2, "b", "old", "c", 3),
                "l",
                List.of(row("x", 4, "y", 5))),
            row("n", 2, "s", row(), "l", List.of()),
            row("n", 3)));
    Table changed = table.table();
    changed
        .updateSchema()
        .renameColumn("s.a", "was_a")
        .deleteColumn("s.b")
        .deleteColumn("l.x")
        .commit();
    changed
        .updateSchema()
        .renameColumn("s.c", "a")
        .addColumn("s", "b", Types.StringType.get())
        .addColumn("l", "x", Types.IntegerType.get())
        .moveFirst("s.b")
        .updateColumn("s.was_a", Types.LongType.get())
        .updateColumn("n", Types.LongType.get())
        .updateColumn("f", Types.DoubleType.get())
        .commit();
    table.append(List.of(row("n", 1L << 40, "s", row("b", "new"), "l", List.of(row("x", 6)))));

    assertThat(lake.extractedRows("FROM t ORDER BY n"))
        .containsExactly(
            "[1,0.5,{'b':null,'was_a':2,'a':3},[{'y':5,'x':null}]]",
            "[2,null,{'b':null,'was_a':null,'a':null},[]]",
            "[3,null,null,null]",
            "[1099511627776,null,{'b':'new','was_a':null,'a':null},[{'y':null,'x':6}]]");
    assertThat(lake.extractedRows("SELECT n FROM t WHERE s.a = 3 AND s.b IS NULL"))
        .containsExactly("[1]");
    assertThat(lake.extractedRows("SELECT count(*) FROM t WHERE f IS NULL")).containsExactly("[3]");
  }

  @Test
  void aPartitionGivesItsValueToAFileThatLacksTheColumn() throws Exception {
    LakeTable table = table("id long, name string", Map.of());
    List<DataFile> files =
        List.of(table.write(numbered(0, 2)).get(0), table.write(numbered(2, 3)).get(0));
    Table changed = table.table();
    changed.updateSchema().addColumn("shard", Types.IntegerType.get()).commit();
    changed.updateSpec().addField("shard").commit();
    for (int shard = 0; shard < files.size(); shard++) {
      DataFile file = files.get(shard);
      changed
          .newAppend()
          .appendFile(
              DataFiles.builder(changed.spec())
                  .withInputFile(changed.io().newInputFile(file.location()))
                  .withRecordCount(file.recordCount())
                  .withPartitionPath("shard=" + shard)
                  .build())
          .commit();
    }
    table.append(numbered(3, 4));
    changed.updateSchema().updateColumn("shard", Types.LongType.get()).commit();

    assertThat(lake.extractedRows("SELECT id, shard FROM t ORDER BY 1"))
        .containsExactly("[0,0]", "[1,0]", "[2,1]", "[3,null]");
    assertThat(lake.extractedRows("SELECT id FROM t WHERE shard = 1")).containsExactly("[2]");
  }

  @Test
  void aDefaultInsideAStructFillsOlderFiles() throws Exception {
    LakeTable table = table("s struct<a int>", Map.of("format-version", "3"));
    table.append(List.of(row("s", row("a", 1))));
    table
        .table()
        .updateSchema()
        .addColumn("s", "b", Types.IntegerType.get(), Expressions.lit(7))
        .commit();

    assertThat(lake.rows("FROM t")).containsExactly("[{'a':1,'b':7}]");
  }

  @Test
  void statisticsThatLeaveOutNanHideNoRow() throws Exception {
    table("d double", Map.of()).append(List.of(row("d", 1.0), row("d", Double.NaN)));

    assertThat(lake.extractedRows("SELECT d FROM t WHERE d > 5")).containsExactly("['NaN']");
  }

  @Test
  void aChangedByteFailsItsChecksum() throws Exception {
    LakeTable table =
        table("id long, name string", Map.of(TableProperties.PARQUET_COMPRESSION, "uncompressed"));
    DataFile file = table.append(numbered(0, 100)).get(0);
    rewrite(table, file, bytes -> bytes.replaceFirst("n42", "n24"));

    assertThatThrownBy(() -> lake.rows("SELECT max(name) FROM t"))
        .hasMessage(
            "cannot read merged.t: cannot read %s: column name: a page fails its checksum",
            file.location());
  }

  @Test
  void aFileOfAnotherFormatLeavesNoRowOutAndRepeatsNone() throws Exception {
    LakeTable table = table("id long, name string", Map.of());
    table.append(numbered(0, 10));
    table.table().updateProperties().set(TableProperties.DEFAULT_FILE_FORMAT, "avro").commit();
    table.append(numbered(10, 20));

    assertThat(lake.rows("SELECT count(*), sum(id) FROM t")).containsExactly("[20,190]");
    assertThat(lake.extracts).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          FROM t LIMIT 3                                           | 3 | 0
          FROM t WHERE id % 10 < 5 LIMIT 3                         | 3 | 1
          FROM t WHERE id % 10 = 0 LIMIT 2 OFFSET 1                | 2 | 4
          FROM t WHERE id % 10 = 0 LIMIT 7                         | 6 | 6
          FROM t JOIN range(0, 60, 10) r(id) USING (id) LIMIT 4    | 4 | 4
          FROM t WHERE id % 10 = 0 ORDER BY id LIMIT 1             | 1 | 6
          SELECT DISTINCT id % 2 FROM t LIMIT 1                    | 1 | 6
          """)
  void aLimitCopiesFewFilesUnlessItNeedsAllRows(String sql, int rows, int extracts)
      throws Exception {
    LakeTable table = table("id long, name string", Map.of());
    for (int first = 0; first < 60; first += 10) {
      table.append(numbered(first, first + 10));
    }

    assertThat(lake.rows(sql)).hasSize(rows).doesNotHaveDuplicates();
    assertThat(lake.extracts).isEqualTo(extracts);
  }

  @Test
  void aLimitOverAnOuterJoinSeesEveryMatch() throws Exception {
    LakeTable table = table("id long, name string", Map.of());
    table.append(numbered(0, 10));
    table.append(numbered(10, 20));

    assertThat(
            lake.rows(
                "FROM t RIGHT JOIN (VALUES (1), (11)) v(id) USING (id) WHERE name IS NULL LIMIT 1"))
        .isEmpty();
  }

  @Test
  void aQueryCannotOpenTheExtractsItself() throws Exception {
    table("id long, name string", Map.of()).append(numbered(0, 10));

    assertThat(
            lake.rows(
                """
                SELECT (SELECT sum(id) FROM t), count(*)
                FROM glob(current_setting('temp_directory')[:-6] || 'extracts/**')
                """))
        .containsExactly("[45,0]");
    assertThat(lake.extracts).isZero();
  }

  @Test
  void extractsStopAtTheirShareOfTheDisk() throws Exception {
    LakeTable lakeTable = table("id long, name string", Map.of());
    DataFile file = lakeTable.append(numbered(0, 100)).get(0);
    lakeTable.append(numbered(0, 100));
    Table table = lakeTable.table();
    long oneFile = file.columnSizes().values().stream().mapToLong(Long::longValue).sum();

    try (TableExtractor extractor =
        new TableExtractor(table, table.schema(), Expressions.alwaysTrue(), folder, oneFile)) {
      assertThat(extractor.extractUpTo(1)).hasSize(1);
      assertThatThrownBy(() -> extractor.extractUpTo(2))
          .isInstanceOf(NotExtractableException.class);
    }
  }

  private LakeTable table(String columns, Map<String, String> properties) {
    return LakeTable.create(
        lake, "merged.t", TestSchemas.of(columns), UnaryOperator.identity(), properties);
  }

  private static List<? extends Map<String, ?>> numbered(long from, long to) {
    return LongStream.range(from, to).mapToObj(id -> row("id", id, "name", "n" + id)).toList();
  }

  private static void rewrite(LakeTable table, DataFile file, UnaryOperator<String> change)
      throws Exception {
    InMemoryFileIO io = (InMemoryFileIO) table.table().io();
    try (InputStream in = io.newInputFile(file.location()).newStream()) {
      String bytes = change.apply(new String(in.readAllBytes(), ISO_8859_1));
      io.addFile(file.location(), bytes.getBytes(ISO_8859_1));
    }
  }
}
