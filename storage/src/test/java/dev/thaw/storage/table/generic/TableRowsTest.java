package dev.thaw.storage.table.generic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.Lake;
import dev.thaw.testkit.LakeTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries on files that no Iceberg writer made, whose statistics may be in other terms. */
class TableRowsTest {
  private Lake lake;

  @BeforeEach
  void open(@TempDir Path folder) {
    lake = new Lake(folder);
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void unsignedNumbersAreFoundWhateverTheStatisticsSay() throws Exception {
    Table table = table("n long");
    ByteBuffer five = Conversions.toByteBuffer(Types.LongType.get(), 5L);
    PlainParquet.write(table, "required int32 n (UINT_32);", "{'n':5}", "{'n':3000000000}")
        .mapped()
        .add(new Metrics(2L, null, null, null, null, Map.of(1, five), Map.of(1, five)));

    assertThat(firstColumn(table, Expressions.greaterThan("n", 10)))
        .containsExactly("5", "3000000000");
  }

  @Test
  void timesAreFoundInAnyUnit() throws Exception {
    Table table = table("t timestamp");
    PlainParquet.write(table, "required int64 t (TIMESTAMP(MILLIS,true));", "{'t':1705968000001}")
        .mapped()
        .addWithStatistics();
    PlainParquet.write(
            table, "required int64 t (TIMESTAMP(NANOS,false));", "{'t':1705968000002000000}")
        .addWithStatistics();
    PlainParquet.write(table, "required int96 t;", "{'t':'0xc0c62d0000000000ad8a2500'}")
        .addWithStatistics();

    Expression day =
        Expressions.and(
            Expressions.greaterThan("t", "2024-01-23T00:00:00"),
            Expressions.lessThan("t", "2024-01-24T00:00:00"));
    assertThat(firstColumn(table, day))
        .containsExactlyInAnyOrder(
            "2024-01-23T00:00:00.001", "2024-01-23T00:00:00.002", "2024-01-23T00:00:00.003");
  }

  @Test
  void timesAreFoundInATableWithoutAMapping() throws Exception {
    Table table = table("t timestamp");
    PlainParquet.write(table, "required int64 t (TIMESTAMP(MILLIS,false));", "{'t':1705968000000}")
        .addWithStatistics();

    assertThat(firstColumn(table, Expressions.greaterThan("t", "2024-01-01T00:00:00")))
        .containsExactly("2024-01-23T00:00");
  }

  @Test
  void statisticsUnderFieldNumbersOfProtobufHideNoRow() throws Exception {
    Table table = table("a string, b string");
    PlainParquet.write(
            table,
            "required binary a (STRING) = 2; required binary b (STRING) = 1;",
            "{'a':'x','b':'y'}")
        .mapped()
        .addWithStatistics();

    assertThat(firstColumn(table, Expressions.equal("a", "x"))).containsExactly("x");
  }

  @Test
  void statisticsThatAreRightStillSkipFilesAndRowGroups() throws Exception {
    Table table = table("n int, s string");
    DataFile written = new LakeTable(table).append(List.of(Map.of("n", 1, "s", "a"))).get(0);
    // The string that is not text would fail a query that read its row group.
    DataFile imported =
        PlainParquet.write(
                table,
                "required int32 n; required binary s (STRING);",
                List.of("{'n':2,'s':'0x62ff'}", "{'n':3,'s':'c'}", "{'n':4,'s':'d'}"),
                writer -> writer.withRowGroupRowCountLimit(1))
            .mapped()
            .addWithStatistics();
    new LakeTable(table).deletePosition(imported, 2);

    table.io().deleteFile(written.location());
    assertThat(firstColumn(table, Expressions.greaterThanOrEqual("n", 3))).containsExactly("3");
    assertThat(firstColumn(table, Expressions.equal("s", "z"))).isEmpty();
  }

  private static List<String> firstColumn(Table table, Expression filter) throws IOException {
    List<String> values = new ArrayList<>();
    try (CloseableIterable<Record> rows = TableRows.open(table, table.schema(), filter)) {
      rows.forEach(row -> values.add(row.get(0).toString()));
    }
    return values;
  }

  private Table table(String columns) {
    return lake.create(columns).table();
  }
}
