package dev.thaw.storage.table.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.thaw.storage.TestTable;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.testkit.SeenRecord;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableProperties;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Wherever a file is damaged, a reader fails or gives what was written. */
class MetadataChecksumsTest {
  private TestTable table;
  private TableLayout layout;
  private DataFile file;

  @BeforeEach
  void write(@TempDir Path folder) {
    table = new TestTable(folder, Map.of(TableProperties.PARQUET_PAGE_ROW_LIMIT, "8"));
    layout = ThawLayout.bind(table.table);
    file = table.append(IntStream.range(0, 20).mapToObj(MetadataChecksumsTest::record).toList());
  }

  @Test
  void noFlippedBitChangesWhatTheTunedReaderGives() throws IOException {
    assertThat(unnoticed(this::tuned, 1)).isEmpty();
  }

  @Test
  void noFlippedBitChangesWhatTheGenericReaderGives() throws IOException {
    assertThat(unnoticed(() -> generic(file), 3)).isEmpty();
  }

  @Test
  void aFooterWithOtherRowsThanTheManifestIsRefused() {
    DataFile longer = DataFiles.builder(table.table.spec()).copy(file).withRecordCount(21).build();

    assertThatThrownBy(() -> ParquetFile.open(table.table.io(), longer, layout))
        .hasMessage("it has 20 rows, but the table says 21");
  }

  @Test
  void anAvroFileThatIsCutShortIsRefused() throws IOException {
    TestTable.compact(table.table, FileFormat.AVRO);
    DataFile avro = FileIndex.EMPTY.updated(table.table, layout).all().get(0).file();
    byte[] bytes = Files.readAllBytes(TestTable.path(avro));
    Files.write(TestTable.path(avro), Arrays.copyOf(bytes, bytes.length - 30));

    assertThatThrownBy(() -> generic(avro))
        .hasMessageContaining(avro.location())
        .cause()
        .hasMessageContaining("but the table says 20");
  }

  /** The positions at which a flipped bit gives another result and no failure. */
  private List<Long> unnoticed(Supplier<List<Object>> read, int step) throws IOException {
    List<Object> sound = read.get();
    assertThat(sound).hasSizeGreaterThanOrEqualTo(20);
    Random random = new Random(6);
    List<Long> positions = new ArrayList<>();
    int refused = 0;
    try (RandomAccessFile stored = new RandomAccessFile(TestTable.path(file).toFile(), "rw")) {
      for (long position = 0; position < stored.length(); position += step) {
        int bit = 1 << random.nextInt(8);
        flip(stored, position, bit);
        try {
          if (!read.get().equals(sound)) {
            positions.add(position);
          }
        } catch (RuntimeException e) {
          refused++;
        }
        flip(stored, position, bit);
      }
    }
    assertThat(refused).isPositive();
    return positions;
  }

  private static void flip(RandomAccessFile stored, long position, int bit) throws IOException {
    stored.seek(position);
    int value = stored.read();
    stored.seek(position);
    stored.write(value ^ bit);
  }

  /** With the bounds that fetches and look-ups by time go by. */
  private List<Object> tuned() {
    List<Object> found = new ArrayList<>();
    for (RowGroup group : ParquetFile.open(table.table.io(), file, layout).rowGroups()) {
      List<ChunkRows> sections = group.chunks().orElseThrow();
      found.addAll(List.of(group.offsets(), group.maxTimestamp(), sections));
      ChunkDecoder decoder = group.decoder(sections);
      decoder.decode(
          decoder.fetch(ByteRanges.Gaps.READ),
          BatchStyle.PLAIN,
          new RoaringBitmap(),
          batches -> found.addAll(SeenRecord.parse(0, batches)));
    }
    return found;
  }

  private List<Object> generic(DataFile of) {
    List<Object> found = new ArrayList<>();
    new GenericReader(table.table).read(IndexedFile.of(of), table.table.schema(), found::add);
    return found;
  }

  private static SeenRecord record(int i) {
    List<Header> headers = List.of(new RecordHeader("h" + i % 2, new byte[] {(byte) i}));
    return new SeenRecord(
        0,
        2L * i,
        1000 + i,
        TimestampType.CREATE_TIME,
        i % 3 == 0 ? null : ByteBuffer.wrap(new byte[] {(byte) i}),
        ByteBuffer.wrap(new byte[] {1, (byte) i}),
        i % 4 == 0 ? List.of() : headers);
  }
}
