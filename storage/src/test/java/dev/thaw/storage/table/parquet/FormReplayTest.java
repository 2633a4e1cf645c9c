package dev.thaw.storage.table.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.StalePlanException;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.write.ValueStore;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.ColumnMetaData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** The tuned reader rebuilds values from typed columns. The original bytes are the oracle. */
class FormReplayTest {
  private final SeededRecords seeded = new SeededRecords(17);
  private final Random random = seeded.random();
  private FormTable forms;

  @BeforeEach
  void createTable(@TempDir Path folder) {
    forms = new FormTable(folder);
  }

  @Test
  void givesTheOriginalBytesHoweverTheFileWasWritten() throws IOException {
    List<SeenRecord> records = seeded.partition(0, 5000).stream().map(this::withJson).toList();
    List<Record> rows = forms.rows(records, record -> random.nextInt(20) > 0);
    assertThat(rows.stream().filter(row -> row.getField(ThawLayout.FORM) != null))
        .hasSizeBetween(3500, 4500);

    for (String version : List.of("v1", "v2")) {
      for (String dictionaryBytes : List.of("64", "3000", "2000000")) {
        DataFile file =
            write(
                rows,
                Map.of(
                    "write.parquet.page-version",
                    version,
                    TableProperties.PARQUET_DICT_SIZE_BYTES,
                    dictionaryBytes,
                    TableProperties.PARQUET_PAGE_ROW_LIMIT,
                    String.valueOf(300 + random.nextInt(1000)),
                    TableProperties.PARQUET_PAGE_SIZE_BYTES,
                    String.valueOf(4000 + random.nextInt(30_000))));
        assertThat(tuned(file)).as("%s, %s", version, dictionaryBytes).isEqualTo(records);

        assertThat(tuned(withoutIndexes(file))).as("without page index").isEqualTo(records);
      }
    }
  }

  @Test
  void givesTheSameRecordsAsTheGenericReader() throws IOException {
    List<SeenRecord> records = seeded.partition(0, 1500).stream().map(this::withJson).toList();
    DataFile file = forms.archive(records, ValueStore.COLUMNS);
    assertThat(tuned(file)).isEqualTo(records);
    forms.commit(file);
    long end = records.get(records.size() - 1).offset() + 1;
    assertThat(replay(0, end)).isEqualTo(records);

    TestTable.deletePositions(
        forms.table, file, LongStream.range(0, 500).map(row -> 3 * row).boxed().toList());
    List<SeenRecord> left =
        IntStream.range(0, 1500).filter(row -> row % 3 != 0).mapToObj(records::get).toList();
    assertThat(replay(0, end)).as("tuned, past deleted rows").isEqualTo(left);
    TestTable.deleteWhere(forms.table, ThawLayout.KEY, List.of(ByteBuffer.wrap(seeded.bytes(40))));
    assertThat(replay(0, end)).as("generic").isEqualTo(left);
  }

  @Test
  void aRowGroupWithoutFormsIsReadAsIfTheTableHadNone(@TempDir Path other) throws IOException {
    List<Record> rows = forms.rows(payments(6000), record -> record.offset() >= 5000);
    DataFile file = write(rows, Map.of(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "300000"));
    List<RowGroup> groups = open(file).rowGroups();
    RowGroup asBefore =
        ParquetFile.open(
                forms.table.io(), file, ThawLayout.bind(new TestTable(other, Map.of()).table))
            .rowGroups()
            .get(0);

    assertThat(open(forms.archive(payments(10), ValueStore.BOTH)).rowGroups())
        .noneMatch(RowGroup::hasForms);
    assertThat(groups.get(0).hasForms()).isFalse();
    assertThat(groups.get(groups.size() - 1).hasForms()).isTrue();
    assertThat(groups.get(0).indexExtents()).isEqualTo(asBefore.indexExtents());
    assertThat(groups.get(0).chunks()).isEqualTo(asBefore.chunks());
    List<ChunkRows> chunks = asBefore.chunks().orElseThrow();
    assertThat(groups.get(0).decoder(chunks).pageBytes(ByteRanges.Gaps.READ))
        .isEqualTo(asBefore.decoder(chunks).pageBytes(ByteRanges.Gaps.READ));
  }

  @Test
  void aSeekReadsAboutOnePageOfEachColumn() throws IOException {
    List<SeenRecord> records = payments(20_000);
    DataFile file = forms.archive(records, ValueStore.COLUMNS);
    forms.commit(file);

    assertThat(replay(11_000, 11_001)).containsExactly(records.get(11_000));

    assertThat(forms.test.faults.dataRequests()).isEqualTo(3);
    assertThat(forms.test.faults.dataBytes()).isLessThan(file.fileSizeInBytes() / 2);
    RowGroup group = open(file).rowGroups().get(0);
    ChunkRows chunk = group.chunks().orElseThrow().get(5);
    assertThat(chunk.toRow() - chunk.fromRow()).isEqualTo(2048);
    ChunkDecoder decoder = group.decoder(List.of(chunk));
    decoder.decode(
        decoder.fetch(ByteRanges.Gaps.READ),
        BatchStyle.PLAIN,
        new RoaringBitmap(),
        batches -> assertThat((double) chunk.bytes() / batches.remaining()).isBetween(0.8, 1.25));
  }

  @Test
  void aMissingColumnIsNamedWithItsFile() throws IOException {
    List<Record> rows = forms.rows(payments(10), record -> true);
    for (String column : List.of("amount", ThawLayout.FORM_CHOICES)) {
      Schema schema = forms.table.schema();
      Set<Integer> lost = Set.of(schema.findField(column).fieldId());
      DataFile file = forms.write(rows, TypeUtil.selectNot(schema, lost), Map.of());
      forms.commit(file);

      assertThatThrownBy(() -> replay(0, 10))
          .extracting(ErrorCauses::describe)
          .asString()
          .contains(file.location(), "it lacks the column " + column);
      assertThatThrownBy(() -> verify(file)).rootCause().hasMessageContaining("it lacks");
      forms.table.newDelete().deleteFile(file).commit();
    }
  }

  @Test
  void aColumnWithOtherLevelsGoesToTheGenericReader() throws IOException {
    List<SeenRecord> records = payments(10);
    List<Record> rows = forms.rows(records, record -> true);
    List<Types.NestedField> columns =
        forms.table.schema().columns().stream()
            .map(column -> column.name().equals("amount") ? column.asRequired() : column)
            .toList();
    forms.commit(forms.write(rows, new Schema(columns), Map.of()));

    assertThat(replay(0, 10)).isEqualTo(records);
  }

  @Test
  void verifyingChecksTypedColumnsWhereTheyAreTheOnlyCopy() throws IOException {
    DataFile once = write(forms.rows(payments(100), record -> record.offset() == 50), Map.of());
    DataFile twice = write(forms.rows(payments(100), record -> false), Map.of());
    verify(once);
    for (DataFile file : List.of(once, twice)) {
      ColumnMetaData note =
          TunedReaderTest.chunks(TunedReaderTest.footer(file))
              .map(chunk -> chunk.getMeta_data())
              .filter(column -> column.getPath_in_schema().equals(List.of("note")))
              .findFirst()
              .orElseThrow();
      byte[] bytes = Files.readAllBytes(TestTable.path(file));
      bytes[(int) ColumnPages.extent(note).end() - 1] ^= 1;
      Files.write(TestTable.path(file), bytes);
    }

    verify(twice);
    assertThatThrownBy(() -> verify(once)).rootCause().hasMessage("a page fails its checksum");
    assertThatThrownBy(() -> tuned(once)).hasMessage("column note: a page fails its checksum");
  }

  @Test
  void largeValuesThatNoStatisticShowsAreCutAnew() throws IOException {
    SeenRecord large = FormTable.record(0, "{\"note\":\"" + "x".repeat(1 << 20) + "\"}");
    List<Record> rows = repeated(forms.rows(List.of(large), record -> true).get(0), 18);
    Map<String, String> onePage =
        Map.of(
            TableProperties.PARQUET_PAGE_SIZE_BYTES, "100000000",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "200000000");

    requireBoundedChunks(withoutIndexes(write(rows, onePage)), large.value());
  }

  @Test
  void largeBytesThatADictionaryHidesAreCutAnew() throws IOException {
    SeenRecord large = FormTable.record(0, "x".repeat(1 << 20));
    List<Record> rows = repeated(forms.rows(List.of(large), record -> false).get(0), 18);
    Map<String, String> oneDictionary =
        Map.of(
            TableProperties.PARQUET_DICT_ENCODING_ENABLED_COLUMN_PREFIX + ThawLayout.VALUE,
            "true",
            TableProperties.PARQUET_PAGE_SIZE_BYTES,
            "100000000",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES,
            "200000000");
    DataFile file = write(rows, oneDictionary);
    TunedReaderTest.editFooter(
        file,
        chunk -> {
          chunk.unsetOffset_index_offset();
          chunk.getMeta_data().unsetSize_statistics();
        });
    file = resized(file);
    assertThat(open(file).rowGroups()).noneMatch(RowGroup::hasForms);

    requireBoundedChunks(file, large.value());
  }

  @Test
  void wideRowsOfNothingButNamesAreCutAnew() throws IOException {
    String members =
        IntStream.range(0, 100)
            .mapToObj(i -> "\"" + "member".repeat(40) + i + "\":VALUE")
            .collect(joining(",", "{", "}"));
    List<SeenRecord> records =
        List.of(
            FormTable.record(0, members.replace("VALUE", "1")),
            FormTable.record(1, members.replace("VALUE", "null")));
    List<Record> rows = repeated(forms.rows(records, record -> true).get(1), 700);

    requireBoundedChunks(write(rows, Map.of()), records.get(1).value());
  }

  @Test
  void cuttingAnewDoesNotInflateRowsThatWereEstimatedWell() throws IOException {
    Supplier<String> text = () -> HexFormat.of().formatHex(seeded.bytes(1 << 19));
    String hidden = "{\"note\":\"" + text.get() + "\"}";
    List<SeenRecord> records =
        LongStream.range(0, 15)
            .mapToObj(
                at -> FormTable.record(at, at < 12 ? hidden : "{\"body\":\"" + text.get() + "\"}"))
            .toList();
    // The dictionary hides the size of the first page, and the second is plain.
    Map<String, String> twoPages =
        Map.of(
            TableProperties.PARQUET_PAGE_ROW_LIMIT, "12",
            TableProperties.PARQUET_PAGE_SIZE_BYTES, "100000000",
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, "200000000");
    forms.commit(withoutIndexes(write(forms.rows(records, record -> true), twoPages)));

    assertThat(replay(0, 15)).isEqualTo(records);
  }

  private void requireBoundedChunks(DataFile file, ByteBuffer everyValue) {
    assertThat(file.recordCount() * everyValue.remaining()).isGreaterThan(16 << 20);
    RowGroup group = open(file).rowGroups().get(0);
    ChunkDecoder decoder = group.decoder(group.chunks().orElseThrow());
    assertThatThrownBy(
            () ->
                decoder.decode(
                    decoder.fetch(ByteRanges.Gaps.READ),
                    BatchStyle.PLAIN,
                    new RoaringBitmap(),
                    batches -> {}))
        .isInstanceOf(StalePlanException.class);

    forms.commit(file);
    try (ReplayService history = forms.test.history()) {
      assertThat(TestTable.view(history).offsetForTime(0, 15, 0, 18).join().orElseThrow().offset())
          .isEqualTo(15);
    }
    List<SeenRecord> replayed = replay(0, file.recordCount());
    assertThat(SeenRecord.offsets(replayed))
        .isEqualTo(LongStream.range(0, file.recordCount()).boxed().toList());
    assertThat(replayed).allMatch(record -> everyValue.equals(record.value()));
  }

  private static List<Record> repeated(Record row, int count) {
    return LongStream.range(0, count)
        .mapToObj(at -> row.copy(ThawLayout.OFFSET, at, ThawLayout.TIMESTAMP_MS, at))
        .toList();
  }

  private List<SeenRecord> payments(int count) {
    return LongStream.range(0, count)
        .mapToObj(
            offset ->
                FormTable.record(
                    offset,
                    "{\"amount\":%d,\"currency\":\"EUR\",\"note\":\"%s\"}"
                        .formatted(
                            random.nextInt(100_000), HexFormat.of().formatHex(seeded.bytes(100)))))
        .toList();
  }

  /** Keeps a few tombstones, empty values and values that are not JSON. */
  private SeenRecord withJson(SeenRecord record) {
    List<String> members = new ArrayList<>();
    members.add("\"id\":" + record.offset());
    members.add("\"paid\": " + random.nextBoolean());
    members.add("\"rate\":" + (random.nextInt(9) == 0 ? "null" : random.nextInt(999) + ".25"));
    members.add(
        "\"note\":\"" + "caf\\u00e9 \\n".repeat(random.nextInt(30)) + random.nextInt(999) + "\"");
    members.add(
        "\"at\":{\"grid\":" + List.of("[]", "[[1,2],[]]", "[[3]]").get(random.nextInt(3)) + "}");
    members.add(
        random
            .ints(random.nextInt(5), 0, 5000)
            .mapToObj(number -> "{\"sku\":\"s" + number + "\",\"count\":" + number + "}")
            .collect(joining(",", "\"lines\":[", "]")));
    if (record.offset() > 1000 || random.nextInt(50) == 0) {
      members.add("\"later\":1");
    }
    Collections.shuffle(members.subList(0, random.nextInt(4)), random);
    members.remove(random.nextInt(members.size()));
    return new SeenRecord(
        0,
        record.offset(),
        record.timestamp(),
        record.timestampType(),
        record.key(),
        random.nextInt(10) == 0
            ? record.value()
            : ByteBuffer.wrap(("{" + String.join(",", members) + "}").getBytes(UTF_8)),
        record.headers());
  }

  /** Makes it look like the file of a writer that keeps no page indexes and no sizes. */
  private DataFile withoutIndexes(DataFile file) throws IOException {
    TunedReaderTest.editFooter(
        file,
        chunk -> {
          chunk.unsetOffset_index_offset();
          chunk.unsetColumn_index_offset();
          chunk.getMeta_data().unsetStatistics();
          chunk.getMeta_data().unsetSize_statistics();
        });
    return resized(file);
  }

  private DataFile resized(DataFile file) throws IOException {
    return DataFiles.builder(forms.table.spec())
        .copy(file)
        .withFileSizeInBytes(Files.size(TestTable.path(file)))
        .build();
  }

  private DataFile write(List<Record> rows, Map<String, String> properties) throws IOException {
    return forms.write(rows, forms.table.schema(), properties);
  }

  private ParquetFile open(DataFile file) {
    return ParquetFile.open(forms.table.io(), file, ThawLayout.bind(forms.table));
  }

  private void verify(DataFile file) {
    ParquetFile.verify(forms.table.io(), file, ThawLayout.bind(forms.table));
  }

  private List<SeenRecord> tuned(DataFile file) {
    return TunedReaderTest.tuned(forms.table, file, random);
  }

  private List<SeenRecord> replay(long from, long end) {
    try (ReplayService history = forms.test.history()) {
      return TestTable.replay(TestTable.view(history), from, end, 1 << 20);
    }
  }
}
