package dev.thaw.storage.table.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.RandomRows;
import dev.thaw.storage.table.layout.ThawLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.StructLikeMap;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Thaw's files must hold, and say about themselves, what those of Iceberg's generic writer do. */
class WriterOracleTest {
  private final Random random = new Random(1);
  private final RandomRows made = new RandomRows(random);

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 12));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void rowsAndMetricsAreThoseOfIcebergsWriter(int seed) throws IOException {
    random.setSeed(seed * 7919L);
    List<NestedField> columns = new ArrayList<>();
    // Parquet's names escape the dash.
    IntStream.range(0, 10)
        .forEach(i -> columns.add(NestedField.optional(i, "c-" + i, made.type(3))));
    WrittenTable written = new WrittenTable(properties(), columns);
    written
        .table
        .updateProperties()
        .set(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + "c-1", made.any("none", "counts"))
        .set(TableProperties.PARQUET_COLUMN_STATS_ENABLED_PREFIX + "c-2", "false")
        .commit();
    List<Record> rows = rows(written, made.any(1, 9, 300, 300, 2500), made.any(1, 1, 3));

    List<DataFile> files = written.write(rows);

    assertThat(files.stream().mapToLong(DataFile::recordCount).sum()).isEqualTo(rows.size());
    for (DataFile file : files) {
      Integer partition = file.partition().get(0, Integer.class);
      assertSame(written, file, rows.stream().filter(row -> row.get(0).equals(partition)).toList());
    }
  }

  @Test
  void columnsThatOnlySqlCanAddAreWrittenToo() throws IOException {
    WrittenTable written =
        new WrittenTable(
            Map.of(),
            List.of(
                NestedField.optional(1, "nothing", Types.UnknownType.get()),
                NestedField.optional(2, "anything", Types.VariantType.get()),
                NestedField.optional(3, "place", Types.GeometryType.crs84())));
    Variant text = Variant.of(Variants.metadata("a"), Variants.of("text"));
    ByteBuffer point = ByteBuffer.allocate(21).putInt(1, 1).putDouble(5, 2).putDouble(13, 3);
    List<Record> rows =
        List.of(
            written.row(0, 0).copy("anything", text, "place", point),
            written.row(0, 1),
            written.row(0, 2).copy("anything", Variant.of(text.metadata(), Variants.of(7))));

    // Thaw leaves out a geometry's bounding box, which is optional.
    written
        .table
        .updateProperties()
        .set(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + "place", "counts")
        .commit();

    DataFile file = written.write(rows).get(0);

    assertSame(written, file, rows);
    assertThat(written.chunks(file, "place").get(0).getMeta_data().getGeospatial_statistics())
        .isNull();
  }

  @ParameterizedTest(name = "{1} of {0}")
  @CsvSource({
    "timestamptz, hour",
    "timestamp_ns, day",
    "timestamp, month",
    "date, year",
    "date, day",
    "string, truncate[1]",
    "string, bucket[3]",
    "uuid, bucket[3]",
    "binary, truncate[1]",
    "fixed[3], bucket[2]",
    "'decimal(38,18)', identity",
    "'decimal(5,2)', truncate[10]",
    "boolean, identity",
    "double, identity",
    "float, identity",
    "int, truncate[5]",
    "time, bucket[2]",
    "long, void"
  })
  void rowsGoToThePartitionsThatIcebergGivesThem(String type, String transform) {
    WrittenTable written =
        new WrittenTable(
            Map.of(), List.of(NestedField.optional(1, "by", Types.fromPrimitiveString(type))));
    written
        .table
        .updateSpec()
        .addField(Expressions.transform("by", Transforms.fromString(transform)))
        .commit();
    // Without its first spec, a table gets no late files.
    written.table.expireSnapshots().cleanExpiredMetadata(true).commit();
    List<Record> rows = rows(written, 30, 2);
    if (transform.equals("hour")) {
      for (long micros :
          List.of(-3_600_000_000L, -3_599_000_001L, -1L, 0L, 3_600_000_000L - 1, 3_600_000_000L)) {
        rows.add(
            written.row(0, rows.size()).copy("by", DateTimeUtil.timestamptzFromMicros(micros)));
      }
    }
    Map<StructLike, List<String>> expected =
        StructLikeMap.create(written.table.spec().partitionType());
    rows.forEach(
        row ->
            expected
                .computeIfAbsent(written.keyOf(row), key -> new ArrayList<>())
                .add(written.show(row)));

    assertThat(written.write(rows))
        .hasSize(expected.size())
        .allSatisfy(
            file -> assertThat(written.read(file)).isEqualTo(expected.get(file.partition())));
  }

  private Map<String, String> properties() {
    return Map.of(
        TableProperties.PARQUET_COMPRESSION,
            made.any("zstd", "zstd", "snappy", "gzip", "lz4_raw", "uncompressed"),
        TableProperties.PARQUET_PAGE_ROW_LIMIT, made.any("7", "100", "2048"),
        TableProperties.PARQUET_PAGE_SIZE_BYTES, made.any("300", "500000"),
        TableProperties.PARQUET_DICT_SIZE_BYTES, made.any("100", "2000000"),
        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, made.any("200000", "100000000", "100000000"),
        TableProperties.DEFAULT_WRITE_METRICS_MODE, made.any("full", "truncate(2)"));
  }

  /** Each column has stretches of nulls, of one value and of random ones. */
  private List<Record> rows(WrittenTable written, int count, int partitions) {
    List<NestedField> columns = written.table.schema().columns();
    int[] modes = new int[columns.size()];
    List<Record> rows = new ArrayList<>();
    for (int offset = 0; offset < count; offset++) {
      Record row = written.row(random.nextInt(partitions), offset);
      for (int i = ThawLayout.SCHEMA.columns().size() - 3; i < modes.length; i++) {
        if (offset == 0 || random.nextInt(Math.max(1, count / 4)) == 0) {
          modes[i] = random.nextInt(4);
        }
        if (modes[i] == 1 && offset > 0) {
          row.set(i, rows.get(offset - 1).get(i));
        } else if (modes[i] > 0) {
          row.set(i, made.value(columns.get(i)));
        }
      }
      rows.add(row);
    }
    return rows;
  }

  private static void assertSame(WrittenTable written, DataFile file, List<Record> rows)
      throws IOException {
    DataFile oracle = written.writeWithIceberg(rows);
    assertThat(written.read(file)).isEqualTo(written.read(oracle));
    WrittenTable.assertSameMetrics(file, oracle);

    FileMetaData footer = written.footer(file);
    FileMetaData expected = written.footer(oracle);
    assertThat(footer.getSchema()).isEqualTo(expected.getSchema());
    assertThat(footer.getKey_value_metadata()).isEqualTo(expected.getKey_value_metadata());
    assertThat(file.splitOffsets()).hasSameSizeAs(footer.getRow_groups());
    if (footer.getRow_groupsSize() == 1 && expected.getRow_groupsSize() == 1) {
      if (keyChunk(footer).isSetBloom_filter_offset()) {
        // Only Thaw counts the nulls of a key that has a filter.
        long nulls = rows.stream().filter(row -> row.getField(ThawLayout.KEY) == null).count();
        keyChunk(expected).setStatistics(new Statistics().setNull_count(nulls));
      }
      assertThat(statistics(footer)).isEqualTo(statistics(expected));
    }
  }

  private static ColumnMetaData keyChunk(FileMetaData footer) {
    int key = ThawLayout.SCHEMA.columns().indexOf(ThawLayout.SCHEMA.findField(ThawLayout.KEY));
    return footer.getRow_groups().get(0).getColumns().get(key).getMeta_data();
  }

  private static List<String> statistics(FileMetaData footer) {
    return footer.getRow_groups().get(0).getColumns().stream()
        .map(ColumnChunk::getMeta_data)
        .map(chunk -> chunk.getStatistics() + " " + chunk.getSize_statistics())
        .toList();
  }
}
