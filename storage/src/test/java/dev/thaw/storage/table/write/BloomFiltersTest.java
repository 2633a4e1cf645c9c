package dev.thaw.storage.table.write;

import static dev.thaw.storage.table.layout.ThawLayout.KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.BloomFilterColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.FilterProbe;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Statistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BloomFiltersTest {
  private static final List<NestedField> TYPED =
      List.of(
          NestedField.optional(1, "count", Types.IntegerType.get()),
          NestedField.optional(
              2, "user", Types.StructType.of(NestedField.optional(3, "id", Types.LongType.get()))),
          NestedField.optional(4, "tags", Types.ListType.ofOptional(5, Types.StringType.get())));

  private final WrittenTable written =
      new WrittenTable(Map.of(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "200000"), TYPED);

  @Test
  void namedColumnsOfAnyDepthHaveEveryValueAndFewOthers() {
    enable(true, "count", "user.id", "tags");

    DataFile file = write(rows(3000, 300, BloomFiltersTest::key));

    assertFilters(file, KEY, BloomFiltersTest::key);
    assertTypedFilters(file);
  }

  @ParameterizedTest(name = "{0} bytes a value, {1} keys")
  @CsvSource({"0, 20, true", "0, 10000, false", "20, 10000, true", "100, 10000, true"})
  void filtersAddAtMostATwentieth(int valueBytes, int keys, boolean keyHasOne) {
    List<Record> rows = rows(10_000, valueBytes, row -> "key " + row % keys);
    List<String> empty = valueBytes == 0 ? List.of("tags", "user", "count") : List.of("tags");
    rows.forEach(row -> empty.forEach(column -> row.setField(column, null)));
    enable(false, KEY);
    long without = write(rows).fileSizeInBytes();
    enable(true, KEY, "count", "user.id");

    DataFile file = write(rows);

    assertThat(file.fileSizeInBytes()).isBetween(without, without * 105 / 100);
    assertThat(probes(file, KEY).get(0).exists()).isEqualTo(keyHasOne);
  }

  @Test
  void aFilterIsSizedByItsDistinctValuesAndNullsGetNone() throws IOException {
    enable(true, "tags");
    // The hashes of a row group then take more room than the largest filter.
    written
        .table
        .updateProperties()
        .set(TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES, "1000")
        .commit();
    IntFunction<String> key = row -> "key " + row % 150;
    List<Record> rows = rows(1000, 100, key);
    rows.forEach(row -> row.setField("tags", null));

    DataFile file = write(rows);

    // That is a header of 16 bytes, and the first power of two with ten bits for each value.
    assertThat(keyChunks(file))
        .singleElement()
        .returns(16 + 256, ColumnMetaData::getBloom_filter_length);
    assertFilters(file, KEY, key);
    assertThat(probes(file, "tags.list.element")).singleElement().matches(probe -> !probe.exists());
  }

  @Test
  void copiedRowGroupsGainFilters() throws IOException {
    enable(false, KEY);
    DataFile old = write(rows(3000, 300, BloomFiltersTest::key));
    assertThat(probes(old, KEY)).noneMatch(FilterProbe::exists);
    enable(true, KEY, "count", "user.id", "tags");
    // Rows that were encoded again would make larger groups now.
    written
        .table
        .updateProperties()
        .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "500000")
        .commit();

    DataFile copy = copy(old);

    assertThat(probes(copy, KEY).get(0).rows).isEqualTo(probes(old, KEY).get(0).rows);
    assertFilters(copy, KEY, BloomFiltersTest::key);
    assertTypedFilters(copy);
    assertThat(written.read(copy)).isEqualTo(written.read(old));
  }

  /** DuckDB uses no filter without statistics, and replay trusts the count. */
  @Test
  void aKeyWithAFilterHasACountOfNullsButNoBounds() throws IOException {
    // The first row group has one key, and the second has many.
    List<Record> rows = rows(2500, 30, row -> key(Math.max(row, 2047)));
    IntStream.of(0, 9, 2499).forEach(row -> rows.get(row).setField(KEY, null));

    DataFile file = write(rows);

    for (DataFile each : List.of(file, copy(file))) {
      assertThat(keyChunks(each))
          .extracting(ColumnMetaData::getStatistics)
          .containsExactly(new Statistics().setNull_count(2), new Statistics().setNull_count(1));
    }
  }

  @Test
  void filtersAreNotHeldUntilALargeFileEnds() throws IOException {
    written
        .table
        .updateProperties()
        .set(TableProperties.PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX + KEY, "200000")
        .commit();
    List<Record> rows = rows(1500, 1000, BloomFiltersTest::key);

    DataFile file = write(rows);

    List<ColumnMetaData> chunks = keyChunks(file);
    assertThat(chunks.get(0).getBloom_filter_offset())
        .isLessThan(chunks.get(chunks.size() - 1).getData_page_offset());
    assertFilters(file, KEY, BloomFiltersTest::key);
    assertThat(written.read(file)).isEqualTo(rows.stream().map(written::show).toList());
  }

  @Test
  void icebergsReaderSkipsTheRowGroupsWithoutTheKey() throws IOException {
    DataFile file = write(rows(3000, 300, BloomFiltersTest::key));
    Schema schema = written.table.schema();

    // This reader leaves out row groups, and no single rows.
    try (CloseableIterable<Record> rows =
        Parquet.read(written.table.io().newInputFile(file.location()))
            .project(schema)
            .filter(Expressions.equal(KEY, UTF_8.encode("key 1500")))
            .createReaderFunc(type -> GenericParquetReaders.buildReader(schema, type))
            .build()) {
      assertThat(StreamSupport.stream(rows.spliterator(), false))
          .extracting(row -> row.getField(ThawLayout.OFFSET))
          .contains(1500L)
          .hasSizeLessThan(1000);
    }
  }

  @Test
  void aFilterThatCannotBeVerifiedCountsAsAbsent() throws IOException {
    List<Record> rows = rows(100, 100, BloomFiltersTest::key);
    DataFile file = write(rows);
    ColumnMetaData chunk = keyChunks(file).get(0);
    assertThat(probes(file, KEY).get(0).exists()).isTrue();

    for (int at = 0; at < chunk.getBloom_filter_length(); at++) {
      flip(file, chunk.getBloom_filter_offset() + at);
      assertThat(probes(file, KEY).get(0).exists()).isFalse();
      flip(file, chunk.getBloom_filter_offset() + at);
    }

    DataFile foreign = written.writeWithIceberg(rows);
    assertThat(keyChunks(foreign).get(0).isSetBloom_filter_offset()).isTrue();
    assertThat(probes(foreign, KEY).get(0).exists()).isFalse();
  }

  private static String key(int row) {
    return row == 7 ? "" : "key " + row;
  }

  private void assertTypedFilters(DataFile file) {
    assertFilters(file, "count", row -> -row);
    // An engine asks in this way once the column has become a long.
    assertFilters(file, "count", row -> (long) -row);
    assertFilters(file, "user.id", row -> row * 1_000_000_007L);
    assertFilters(file, "tags.list.element", row -> "last " + row);
  }

  /** Checks that each row group's filter has its rows' values, and few others. */
  private void assertFilters(DataFile file, String path, IntFunction<?> value) {
    int first = 0;
    for (FilterProbe group : probes(file, path)) {
      int end = first + (int) group.rows;
      List<?> own = IntStream.range(first, end).mapToObj(value).toList();
      assertThat(own).allMatch(group::mightContain);
      Stream<?> others = IntStream.range(-1000, 0).mapToObj(value);
      assertThat(others.filter(group::mightContain)).hasSizeLessThan(100);
      first = end;
    }
    assertThat(first).isEqualTo(file.recordCount());
  }

  private List<Record> rows(int count, int valueBytes, IntFunction<String> key) {
    Random random = new Random(1);
    Record user = GenericRecord.create(written.table.schema().findType("user").asStructType());
    return IntStream.range(0, count)
        .mapToObj(
            i -> {
              byte[] value = new byte[valueBytes];
              random.nextBytes(value);
              Record row = written.row(0, i);
              row.setField(KEY, ByteBuffer.wrap(key.apply(i).getBytes(UTF_8)));
              row.setField(ThawLayout.VALUE, ByteBuffer.wrap(value));
              row.setField("count", -i);
              row.setField("user", user.copy("id", i * 1_000_000_007L));
              row.setField("tags", Stream.of("first", null, "last " + i).toList());
              return row;
            })
        .toList();
  }

  private void enable(boolean isOn, String... columns) {
    var update = written.table.updateProperties();
    Stream.of(columns).forEach(it -> update.set(BloomFilterColumns.property(it), "" + isOn));
    update.commit();
  }

  private DataFile write(List<Record> rows) {
    return written.write(rows).get(0);
  }

  private DataFile copy(DataFile file) {
    try (DataFileFanout out = new DataFileFanout(written.table, Long.MAX_VALUE, 1)) {
      ColumnarCopy.tryCopy(written.table.io(), IndexedFile.of(file), written.format(), out);
      return out.finish().get(0);
    }
  }

  private List<FilterProbe> probes(DataFile file, String path) {
    return FilterProbe.of(written.table.io(), file, path);
  }

  private List<ColumnMetaData> keyChunks(DataFile file) throws IOException {
    return written.chunks(file, KEY).stream().map(ColumnChunk::getMeta_data).toList();
  }

  private void flip(DataFile file, long position) throws IOException {
    byte[] bytes = written.bytes(file, 0, (int) file.fileSizeInBytes());
    bytes[(int) position] ^= 1;
    try (OutputStream out = written.table.io().newOutputFile(file.location()).createOrOverwrite()) {
      out.write(bytes);
    }
  }
}
