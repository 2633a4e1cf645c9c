package dev.thaw.storage.table.generic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.thaw.storage.Lake;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.replay.settings.TableTopicSettings;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.KafkaColumn;
import dev.thaw.storage.table.layout.LayoutDetector;
import dev.thaw.storage.table.layout.LayoutSettings;
import dev.thaw.storage.table.layout.TableColumns;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.parquet.ParquetFile;
import dev.thaw.storage.table.parquet.RowGroup;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import io.airlift.compress.Compressor;
import io.airlift.compress.hadoop.HadoopStreams;
import io.airlift.compress.lz4.Lz4Compressor;
import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.airlift.compress.lzo.LzoCompressor;
import io.airlift.compress.lzo.LzoHadoopStreams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.kafka.common.utils.Utils;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What consumers get from files that no Iceberg writer made. */
class ForeignTopicsTest {
  private static final String COLUMNS =
      "partition int, offset long, timestamp timestamptz, value binary";
  private static final LayoutSettings LAYOUT =
      new LayoutSettings(
          Optional.empty(),
          Map.of(
              KafkaColumn.PARTITION, "partition",
              KafkaColumn.OFFSET, "offset",
              KafkaColumn.TIMESTAMP, "timestamp",
              KafkaColumn.VALUE, "value"),
          Optional.empty());

  private interface Packing {
    byte[] pack(byte[] page) throws IOException;
  }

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
  void aTableTopicHasUnsignedNumbersAndOldLists() {
    Table table = lake.create("n long, a list<list<int>>").table();
    PlainParquet.write(
            table,
            """
            required int32 n (UINT_32);
            required group a (LIST) { repeated group array (LIST) { repeated int32 array; } }
            """,
            "{'n':3000000000,'a':{'array':[{'array':[1,2]},{'array':[3,4]}]}}")
        .mapped()
        .add();

    assertThat(values(Lake.replay(tableTopic(lake))))
        .containsExactly("{\"n\":3000000000,\"a\":[[1,2],[3,4]]}");
  }

  @Test
  void aFetchThatFailsNamesTheFileTheColumnAndTheReason() {
    Table table = lake.create("n int").table();
    DataFile file =
        PlainParquet.write(table, "required int32 n (UINT_32);", "{'n':3000000000}").mapped().add();

    assertThat(ErrorCauses.describe(catchThrowable(() -> Lake.replay(tableTopic(lake)))))
        .endsWith(
            "cannot read %s: column n: a value of the file's UINT32 does not fit the table's int"
                .formatted(file.location()));
  }

  @Test
  void bothReadersTakeEveryCodec() {
    Table table = lake.create(COLUMNS).table();
    List<Map.Entry<CompressionCodecName, Packing>> codecs =
        List.of(
            Map.entry(CompressionCodecName.LZ4, page -> framed(new Lz4HadoopStreams(256), page)),
            Map.entry(CompressionCodecName.LZ4, page -> bare(new Lz4Compressor(), page)),
            Map.entry(CompressionCodecName.LZO, page -> framed(new LzoHadoopStreams(256), page)),
            Map.entry(CompressionCodecName.LZO, page -> bare(new LzoCompressor(), page)),
            Map.entry(CompressionCodecName.GZIP, ForeignTopicsTest::twoGzipMembers),
            Map.entry(CompressionCodecName.BROTLI, ForeignTopicsTest::storedBrotli));
    List<String> sent = new ArrayList<>();
    List<DataFile> files = new ArrayList<>();
    for (Map.Entry<CompressionCodecName, Packing> codec : codecs) {
      List<String> rows = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        rows.add(row(sent.size(), 0, "value " + sent.size()));
        sent.add("value " + sent.size());
      }
      files.add(
          PlainParquet.write(
                  table,
                  fields("int64 offset", "int64 timestamp (TIMESTAMP(MICROS,true))"),
                  rows,
                  writer ->
                      writer
                          .withCompressionCodec(codec.getKey())
                          .withCodecFactory(packing(codec.getValue())))
              .add());
    }

    ReplaySnapshot view = lake.view(LAYOUT, Optional.empty());
    List<String> generic = new ArrayList<>();
    for (DataFile file : files) {
      assertThat(isTuned(table, file)).isTrue();
      new GenericReader(table)
          .read(
              IndexedFile.of(file),
              table.schema(),
              row -> generic.add(Lake.text((ByteBuffer) row.getField("value"))));
    }
    assertThat(values(Lake.replay(view))).isEqualTo(sent);
    assertThat(generic).isEqualTo(sent);
  }

  @Test
  void unsignedOffsetsAreServedAcrossTheSignBitWhateverTheStatisticsSay() {
    Table table = lake.create(COLUMNS).table();
    String fields = fields("int32 offset (UINT_32)", "int64 timestamp (TIMESTAMP(MICROS,true))");
    long half = 1L << 31;
    DataFile low = PlainParquet.write(table, fields, row(half - 4, 0, "a")).add();
    // Its first row group has only the lower bound, and its second has a negative upper one.
    PlainParquet.write(
            table,
            fields,
            LongStream.range(half - 3, half + 1).mapToObj(offset -> row(offset, 0, "b")).toList(),
            writer -> writer.withRowGroupRowCountLimit(2))
        .mapped()
        .add(offsetsBetween(4, half - 3, half - 2));
    PlainParquet.write(table, fields, row(half + 1, 0, "c"), row(half + 2, 0, "d")).add();

    ReplaySnapshot view = lake.view(LAYOUT, Optional.empty());
    assertThat(SeenRecord.offsets(Lake.replay(view)))
        .isEqualTo(LongStream.range(half - 4, half + 3).boxed().toList());
    assertThat(isTuned(table, low)).as("numbers below the sign bit").isTrue();
  }

  @Test
  void boundsThatAreTheWrongWayRoundHideNoRecord() {
    Table table = lake.create(COLUMNS).table();
    PlainParquet.write(
            table,
            fields("int32 offset (UINT_32)", "int64 timestamp (TIMESTAMP(MICROS,true))"),
            row(5, 0, "a"),
            row(3_000_000_000L, 0, "b"))
        .add(offsetsBetween(2, 5, -1_294_967_296));

    assertThat(SeenRecord.offsets(Lake.replay(lake.view(LAYOUT, Optional.empty()))))
        .containsExactly(5L, 3_000_000_000L);
  }

  @Test
  void timesInAnyFormAreServedAndFound() {
    Table table = lake.create(COLUMNS).table();
    PlainParquet.write(
            table,
            fields("int64 offset", "int64 timestamp (TIMESTAMP(MILLIS,true))"),
            row(0, 1_700_000_000_000L, "a"))
        .mapped()
        .addWithStatistics();
    PlainParquet.write(
            table,
            fields("int64 offset", "int96 timestamp"),
            row(1, "'0x40420f0000000000ad8a2500'", "b"))
        .add();
    PlainParquet.write(table, fields("int64 offset", "int32 timestamp (DATE)"), row(2, 19782, "c"))
        .add();

    ReplaySnapshot view = lake.view(LAYOUT, Optional.empty());
    assertThat(Lake.replay(view))
        .extracting(SeenRecord::timestamp)
        .containsExactly(1_700_000_000_000L, 1_705_968_000_001L, 1_709_164_800_000L);
    assertThat(
            view.offsetForTime(0, 1_600_000_000_000L, 0, 3).join().map(OffsetAndTimestamp::offset))
        .contains(0L);
  }

  @Test
  void aValueInAStringColumnKeepsBytesThatAreNotText() {
    Table table = lake.create(COLUMNS.replace("binary", "string")).table();
    PlainParquet.write(
            table,
            fields("int64 offset", "int64 timestamp (TIMESTAMP(MICROS,true))"),
            row(1, 0, "0xff00"),
            row(0, 0, "0xc3"))
        .add();

    assertThat(Lake.replay(lake.view(LAYOUT, Optional.empty())))
        .extracting(record -> HexFormat.of().formatHex(Utils.toArray(record.value())))
        .containsExactly("c3", "ff00");
  }

  @Test
  void aKeyThatIsNotTextIsNeverAnotherStringInARebuiltValue() {
    Table table = lake.create("k string, v string").table();
    PlainParquet.write(
            table,
            "required binary k (STRING); required binary v (STRING);",
            "{'k':'0xfe','v':'a'}")
        .add();
    LayoutSettings keyed =
        new LayoutSettings(Optional.empty(), Map.of(KafkaColumn.KEY, "k"), Optional.empty());

    assertThatThrownBy(() -> Lake.replay(tableTopic(lake, keyed)))
        .extracting(ErrorCauses::describe)
        .asString()
        .endsWith("column k: a string is not UTF-8");
  }

  @Test
  void replayInPlaceDoesNotTakeFieldNumbersForIds() {
    Table table = lake.create(COLUMNS + ", other binary").table();
    PlainParquet.write(
            table,
            fields("int64 offset", "int64 timestamp (TIMESTAMP(MICROS,true))")
                .replace("value = 4;", "value = 5; required binary other = 4;"),
            "{'partition':0,'offset':0,'timestamp':0,'value':'right','other':'wrong'}")
        .mapped()
        .add();

    assertThat(values(Lake.replay(lake.view(LAYOUT, Optional.empty())))).containsExactly("right");
  }

  @Test
  void deleteFilesTakeEveryCodec() {
    LakeTable table = lake.create("n int");
    DataFile data = table.append(List.of(Map.of("n", 1), Map.of("n", 2), Map.of("n", 3))).get(0);
    addBrotliDeletes(
        table.table(), "required int32 n = 1;", "{'n':1}", as -> as.ofEqualityDeletes(1));
    addBrotliDeletes(
        table.table(),
        "required binary file_path (STRING) = 2147483546; required int64 pos = 2147483545;",
        "{'file_path':'%s','pos':2}".formatted(data.location()),
        FileMetadata.Builder::ofPositionDeletes);

    assertThat(values(Lake.replay(tableTopic(lake)))).containsExactly("{\"n\":2}");
  }

  @ParameterizedTest(name = "format version {0}")
  @ValueSource(strings = {"2", "3"})
  void aDeleteFileThatCannotBeReadIsNamedAndItsDataFileIsNot(String version) throws IOException {
    LakeTable table = lake.create(COLUMNS);
    table.table().updateProperties().set(TableProperties.FORMAT_VERSION, version).commit();
    DataFile data = table.append(List.of(Map.of("partition", 0, "offset", 0L))).get(0);
    table.deletePosition(data, 0);
    String deletes =
        SnapshotChanges.builderFor(table.table())
            .build()
            .addedDeleteFiles()
            .iterator()
            .next()
            .location();
    try (OutputStream out = table.table().io().newOutputFile(deletes).createOrOverwrite()) {
      out.write(new byte[100]);
    }

    assertThatThrownBy(() -> Lake.replay(lake.view(LAYOUT, Optional.empty())))
        .extracting(ErrorCauses::describe)
        .asString()
        .contains("cannot read " + deletes)
        .doesNotContain(data.location());
  }

  private static void addBrotliDeletes(
      Table table, String fields, String row, UnaryOperator<FileMetadata.Builder> kind) {
    PlainParquet file =
        PlainParquet.write(
            table,
            fields,
            List.of(row),
            writer ->
                writer
                    .withCompressionCodec(CompressionCodecName.BROTLI)
                    .withCodecFactory(packing(ForeignTopicsTest::storedBrotli)));
    FileMetadata.Builder entry = kind.apply(FileMetadata.deleteFileBuilder(table.spec()));
    table
        .newRowDelta()
        .addDeletes(entry.withInputFile(file.file()).withRecordCount(1).build())
        .commit();
  }

  static ReplaySnapshot tableTopic(Lake lake) {
    return tableTopic(lake, LayoutSettings.DETECT);
  }

  private static ReplaySnapshot tableTopic(Lake lake, LayoutSettings layout) {
    TableTopicSettings settings =
        new TableTopicSettings(
            OptionalInt.empty(), Optional.empty(), Optional.empty(), Namespace.of("coldset"));
    return Lake.view(
        lake.history(),
        new TableBinding(
            "events",
            Lake.ID,
            new ReadSettings(layout, Optional.empty(), false),
            Optional.of(settings)));
  }

  /** With field ids, without which the tuned reader takes no file. */
  private static String fields(String offset, String timestamp) {
    return "required int32 partition = 1; required %s = 2; required %s = 3; required binary value = 4;"
        .formatted(offset, timestamp);
  }

  private static String row(long offset, Object timestamp, String value) {
    return "{'partition':0,'offset':%d,'timestamp':%s,'value':'%s'}"
        .formatted(offset, timestamp, value);
  }

  private static Metrics offsetsBetween(long rows, long lower, long upper) {
    ByteBuffer zero = Conversions.toByteBuffer(Types.IntegerType.get(), 0);
    return new Metrics(
        rows,
        null,
        Map.of(1, rows, 2, rows),
        Map.of(1, 0L, 2, 0L),
        null,
        Map.of(1, zero, 2, Conversions.toByteBuffer(Types.LongType.get(), lower)),
        Map.of(1, zero, 2, Conversions.toByteBuffer(Types.LongType.get(), upper)));
  }

  private static boolean isTuned(Table table, DataFile file) {
    TableLayout layout =
        LayoutDetector.require(new TableColumns(table, table.schema()), LAYOUT, "events").layout();
    return ParquetFile.open(table.io(), file, layout).rowGroups().stream()
        .allMatch(RowGroup::isDecodable);
  }

  private static List<String> values(List<SeenRecord> records) {
    return records.stream().map(record -> Lake.text(record.value())).toList();
  }

  private static byte[] framed(HadoopStreams codec, byte[] page) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    try (OutputStream out = codec.createOutputStream(stored)) {
      out.write(page);
    }
    return stored.toByteArray();
  }

  private static byte[] bare(Compressor codec, byte[] page) {
    byte[] stored = new byte[codec.maxCompressedLength(page.length)];
    return Arrays.copyOf(stored, codec.compress(page, 0, page.length, stored, 0, stored.length));
  }

  private static byte[] twoGzipMembers(byte[] page) throws IOException {
    ByteArrayOutputStream stored = new ByteArrayOutputStream();
    int[] cuts = {0, page.length / 2, page.length};
    for (int member = 0; member < 2; member++) {
      try (OutputStream out = new GZIPOutputStream(stored)) {
        out.write(page, cuts[member], cuts[member + 1] - cuts[member]);
      }
    }
    return stored.toByteArray();
  }

  /** Java has no Brotli encoder, so this is one uncompressed block of RFC 7932 and an empty one. */
  private static byte[] storedBrotli(byte[] page) {
    int header = ((page.length - 1) << 4) | (1 << 20);
    return ByteBuffer.allocate(page.length + 4)
        .put(new byte[] {(byte) header, (byte) (header >> 8), (byte) (header >> 16)})
        .put(page)
        .put((byte) 3)
        .array();
  }

  private static CompressionCodecFactory packing(Packing packing) {
    return new CodecFactory(new PlainParquetConfiguration(), 0) {
      @Override
      @SuppressWarnings("deprecation") // The factory's own method returns this type.
      public BytesCompressor getCompressor(CompressionCodecName codec) {
        return new BytesCompressor() {
          @Override
          public BytesInput compress(BytesInput page) throws IOException {
            return BytesInput.from(packing.pack(page.toInputStream().readAllBytes()));
          }

          @Override
          public CompressionCodecName getCodecName() {
            return codec;
          }

          @Override
          public void release() {}
        };
      }
    };
  }
}
