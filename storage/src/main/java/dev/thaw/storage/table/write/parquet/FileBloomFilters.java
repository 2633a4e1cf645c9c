package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.storage.table.parquet.ChecksummedOutputFile;
import dev.thaw.storage.table.write.parquet.BloomFilterBuilder.Chunk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.jspecify.annotations.Nullable;

/**
 * Makes and writes the Bloom filters of one file. Parquet's library would hold them all until the
 * end, and put them between the page indexes and the footer, which replay reads with one request.
 * These instead follow their row groups, in runs that a look-up can read at once.
 */
final class FileBloomFilters {
  private static final int RUN_BYTES = 1 << 20;

  /** The chunk that a filter belongs to, and how many of its slots are not null. */
  private record Owner(int rowGroup, int column, long present) {}

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Unwritten(Owner owner, byte[] bytes) {}

  private record Written(Owner owner, long offset, int length) {}

  private final FileOptions options;
  private final ChecksummedOutputFile output;

  /** These are by the column's place in the file, where the key precedes the typed columns. */
  private final Map<Integer, BloomFilterBuilder> builders = new TreeMap<>();

  private final BloomFilterBudget budget = new BloomFilterBudget();
  private final List<Unwritten> run = new ArrayList<>();
  private final List<Written> written = new ArrayList<>();
  private long writtenBytes;
  private int rowGroups;

  FileBloomFilters(FileOptions options, ChecksummedOutputFile output) {
    this.options = options;
    this.output = output;
    options.bloomFilters.forEach(
        (column, sizes) ->
            builders.put(column, new BloomFilterBuilder(options.leaves.get(column), sizes)));
  }

  /** Returns what must see all of the column's values, or null if it has no filters. */
  @Nullable BloomFilterBuilder builder(int column) {
    return builders.get(column);
  }

  /** Decodes the filtered columns of a row group that is copied, and may have had no filters. */
  void addCopied(IntFunction<LeafCursor> columns) {
    builders.forEach((column, builder) -> builder.addAll(columns.apply(column)));
  }

  /** Returns the memory that the unfinished row group's filters use. */
  long heldBytes() {
    return builders.values().stream().mapToLong(BloomFilterBuilder::heldBytes).sum();
  }

  /** Call it after each row group has been written. */
  void endRowGroup() throws IOException {
    Map<Integer, Chunk> chunks = new TreeMap<>();
    builders.forEach(
        (column, builder) -> builder.endChunk().ifPresent(it -> chunks.put(column, it)));
    long dataBytes = output.length() - writtenBytes + options.minFooterBytes();
    Map<BloomFilterDraft, Integer> sizes =
        budget.sizes(chunks.values().stream().map(Chunk::draft).toList(), dataBytes);
    for (Map.Entry<Integer, Chunk> entry : chunks.entrySet()) {
      Chunk chunk = entry.getValue();
      Integer size = sizes.get(chunk.draft());
      if (size != null) {
        Owner owner = new Owner(rowGroups, entry.getKey(), chunk.present());
        run.add(new Unwritten(owner, withHeader(chunk.draft().shrunkTo(size))));
      }
    }
    rowGroups++;
    if (run.stream().mapToLong(filter -> filter.bytes.length).sum() >= RUN_BYTES) {
      writeRun();
    }
  }

  /** Writes the filters that are still held. */
  void writeRun() throws IOException {
    for (Unwritten filter : run) {
      long offset = output.writeBetweenRowGroups(filter.bytes);
      written.add(new Written(filter.owner, offset, filter.bytes.length));
      writtenBytes += filter.bytes.length;
    }
    run.clear();
  }

  void noteIn(FileMetaData footer) {
    for (Written filter : written) {
      Owner owner = filter.owner;
      ColumnMetaData chunk =
          footer.getRow_groups().get(owner.rowGroup).getColumns().get(owner.column).getMeta_data();
      chunk.setBloom_filter_offset(filter.offset).setBloom_filter_length(filter.length);
      // DuckDB ignores the filter of a chunk without statistics. A count gives away no user's
      // bytes.
      if (!chunk.isSetStatistics()) {
        chunk.setStatistics(new Statistics().setNull_count(chunk.getNum_values() - owner.present));
      }
    }
  }

  private static byte[] withHeader(byte[] bits) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Util.writeBloomFilterHeader(
        ParquetMetadataConverter.toBloomFilterHeader(new BlockSplitBloomFilter(bits)), bytes);
    bytes.write(bits);
    return bytes.toByteArray();
  }
}
