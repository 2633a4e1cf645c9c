package dev.thaw.storage.table.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.ArchiveRecordSource;
import dev.thaw.storage.replay.load.RecordShape;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.generic.RowConverter;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.common.record.TimestampType;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.roaringbitmap.RoaringBitmap;

/** The tuned reader against its oracle, Iceberg's generic reader, on seeded random files. */
class TunedReaderTest {
  @TempDir Path folder;

  static Stream<Arguments> writers() {
    List<Arguments> all = new ArrayList<>();
    for (String version : List.of("v1", "v2")) {
      for (boolean dictionary : List.of(false, true)) {
        for (String codec : List.of("zstd", "snappy", "gzip", "lz4_raw", "uncompressed")) {
          all.add(Arguments.of(version, dictionary, codec, all.size()));
        }
      }
    }
    return all.stream();
  }

  @ParameterizedTest(name = "pages {0}, dictionary {1}, {2}, seed {3}")
  @MethodSource("writers")
  void givesTheSameRecordsAsTheGenericReader(
      String version, boolean dictionary, String codec, int seed) throws IOException {
    SeededRecords seeded = new SeededRecords(seed);
    Random random = seeded.random();
    Map<String, String> properties = new HashMap<>();
    properties.put("write.parquet.page-version", version);
    properties.put(TableProperties.PARQUET_COMPRESSION, codec);
    properties.put(
        TableProperties.PARQUET_PAGE_ROW_LIMIT, String.valueOf(50 + random.nextInt(3000)));
    properties.put(
        TableProperties.PARQUET_PAGE_SIZE_BYTES, String.valueOf(2000 + random.nextInt(100_000)));
    properties.put(
        TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
        String.valueOf(600_000 + random.nextInt(900_000)));
    // A small dictionary fills up, and the writer changes encoding in the middle of a column.
    properties.put(
        TableProperties.PARQUET_DICT_SIZE_BYTES, random.nextBoolean() ? "60000" : "2000000");
    ThawLayout.SCHEMA
        .idToName()
        .values()
        .forEach(
            column ->
                properties.put(
                    TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + column,
                    String.valueOf(dictionary)));
    TestTable table = new TestTable(folder, properties);
    List<SeenRecord> records = seeded.partition(0, 9000);
    DataFile file = table.append(records);
    if (version.equals("v2")) {
      // Only other engines write such pages.
      TestTable.rewrite(table.table, FileFormat.PARQUET, row -> true, false);
      file = SnapshotChanges.builderFor(table.table).build().addedDataFiles().iterator().next();
    }

    assertThat(generic(table.table)).isEqualTo(records);
    assertThat(tuned(table.table, file, random)).isEqualTo(records);
    Encoding expected =
        dictionary
            ? (version.equals("v1") ? Encoding.PLAIN_DICTIONARY : Encoding.RLE_DICTIONARY)
            : version.equals("v1") ? Encoding.PLAIN : Encoding.DELTA_BYTE_ARRAY;
    assertThat(chunks(footer(file)).flatMap(chunk -> chunk.getMeta_data().getEncodings().stream()))
        .contains(expected);

    editFooter(
        file,
        chunk -> {
          chunk.unsetOffset_index_offset();
          chunk.unsetColumn_index_offset();
          chunk.getMeta_data().unsetStatistics();
        });
    assertThat(tuned(table.table, file, random))
        .as("without page index and statistics")
        .isEqualTo(records);
  }

  @Test
  void readsHugeRecordsInSectionsOfBoundedSize() {
    SeededRecords seeded = new SeededRecords(1);
    List<SeenRecord> records = new ArrayList<>();
    for (int offset = 0; offset < 3010; offset++) {
      ByteBuffer value = ByteBuffer.wrap(offset < 3000 ? seeded.bytes(10) : new byte[3 << 20]);
      records.add(
          new SeenRecord(0, offset, offset, TimestampType.CREATE_TIME, null, value, List.of()));
    }
    TestTable table = new TestTable(folder, Map.of());
    DataFile file = table.append(records);

    assertThat(tuned(table.table, file, seeded.random())).isEqualTo(records);
    for (RowGroup group : open(table.table, file).rowGroups()) {
      ChunkDecoder decoder = group.decoder(group.chunks().orElseThrow());
      decoder.decode(
          decoder.fetch(ByteRanges.Gaps.READ),
          BatchStyle.PLAIN,
          new RoaringBitmap(),
          batches -> assertThat(batches.remaining()).isLessThan(32 << 20));
    }
  }

  @Test
  void cutsSectionsAtTheOffsetsThatTheyHold() {
    TestTable table = new TestTable(folder, Map.of());
    ByteBuffer value = ByteBuffer.allocate(300);
    for (int step : List.of(1, 3)) {
      List<SeenRecord> records =
          LongStream.range(0, 9000)
              .map(row -> 70 + row * step)
              .mapToObj(
                  at ->
                      new SeenRecord(0, at, at, TimestampType.CREATE_TIME, null, value, List.of()))
              .toList();
      RowGroup group = open(table.table, table.write(records)).rowGroups().get(0);

      assertThat(group.offsetColumnBytes() == 0)
          .as("offsets are known unread")
          .isEqualTo(step == 1);
      assertThat(group.chunks(new Range(100, 8000)).orElseThrow())
          .hasSizeGreaterThan(2)
          .allMatch(section -> section.firstOffset() == 70 + section.fromRow() * step)
          .allMatch(section -> section.lastOffset() == 70 + (section.toRow() - 1) * step);
    }
  }

  @Test
  void keepsNoMinimumOrMaximumOfUsersBytes() throws IOException {
    TestTable table = new TestTable(folder, Map.of());
    DataFile file = table.append(new SeededRecords(1).partition(0, 100));
    TableLayout layout = ThawLayout.bind(table.table);

    assertThat(file.lowerBounds())
        .containsKey(layout.offset())
        .doesNotContainKeys(layout.key(), layout.value(), layout.headerValue());
    assertThat(
            chunks(footer(file))
                .filter(
                    chunk ->
                        String.join(".", chunk.getMeta_data().getPath_in_schema())
                            .matches("kafka_key|.*value")))
        .hasSize(3)
        .allMatch(
            chunk ->
                !chunk.isSetColumn_index_offset()
                    && ColumnPages.bounds(chunk.getMeta_data()).equals(ColumnBounds.UNKNOWN));
  }

  /**
   * Decodes the sections in runs of random length, so that cursors start in the middle of pages.
   */
  static List<SeenRecord> tuned(Table table, DataFile file, Random random) {
    List<SeenRecord> records = new ArrayList<>();
    for (RowGroup group : open(table, file).rowGroups()) {
      assertThat(group.isDecodable()).isTrue();
      List<ChunkRows> sections = group.chunks().orElseThrow();
      int from = 0;
      while (from < sections.size()) {
        int to = Math.min(sections.size(), from + 1 + random.nextInt(2));
        ChunkDecoder decoder = group.decoder(sections.subList(from, to));
        decoder.decode(
            decoder.fetch(ByteRanges.Gaps.READ),
            BatchStyle.PLAIN,
            new RoaringBitmap(),
            batches -> records.addAll(SeenRecord.parse(0, batches)));
        from = to;
      }
    }
    return records;
  }

  private static ParquetFile open(Table table, DataFile file) {
    return ParquetFile.open(table.io(), file, ThawLayout.bind(table));
  }

  private static List<SeenRecord> generic(Table table) {
    TableLayout layout = ThawLayout.bind(table);
    IndexedFile file = FileIndex.EMPTY.updated(table, layout).files(0).get(0);
    List<SeenRecord> records = new ArrayList<>();
    Schema projection = layout.project(table.schema());
    new ArchiveRecordSource(
            new GenericReader(table),
            new RecordShape(
                layout,
                projection,
                new RowConverter(projection, layout),
                Optional.empty(),
                Optional.empty()))
        .read(
            file,
            0,
            file.file().fileSizeInBytes(),
            row -> true,
            (partition, row) ->
                records.add(
                    new SeenRecord(
                        0,
                        row.offset(),
                        row.timestamp(),
                        row.logAppendTime()
                            ? TimestampType.LOG_APPEND_TIME
                            : TimestampType.CREATE_TIME,
                        row.key(),
                        row.value(),
                        List.of(row.headers()))));
    return records;
  }

  static Stream<ColumnChunk> chunks(FileMetaData footer) {
    return footer.getRow_groups().stream().flatMap(group -> group.getColumns().stream());
  }

  static FileMetaData footer(DataFile file) throws IOException {
    byte[] bytes = Files.readAllBytes(TestTable.path(file));
    int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
    return Util.readFileMetaData(
        new ByteArrayInputStream(bytes, bytes.length - 8 - length, length));
  }

  /** A footer is found from the end of the file, so a new one can simply follow the old. */
  static void editFooter(DataFile file, Consumer<ColumnChunk> edit) throws IOException {
    FileMetaData footer = footer(file);
    chunks(footer).forEach(edit);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Util.writeFileMetaData(footer, out);
    out.write(
        ByteBuffer.allocate(8)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putInt(out.size())
            .put("PAR1".getBytes(UTF_8))
            .array());
    Files.write(TestTable.path(file), out.toByteArray(), StandardOpenOption.APPEND);
  }
}
