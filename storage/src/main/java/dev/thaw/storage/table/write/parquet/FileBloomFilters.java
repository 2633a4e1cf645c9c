package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.storage.table.parquet.ChecksummedOutputFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.FileMetaData;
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

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Unwritten(int rowGroup, int column, byte[] bytes) {}

  private record Written(int rowGroup, int column, long offset, int length) {}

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
    Map<Integer, BloomFilterDraft> drafts = new TreeMap<>();
    builders.forEach(
        (column, builder) -> builder.endChunk().ifPresent(draft -> drafts.put(column, draft)));
    long dataBytes = output.length() - writtenBytes + options.minFooterBytes();
    Map<BloomFilterDraft, Integer> sizes = budget.sizes(List.copyOf(drafts.values()), dataBytes);
    for (Map.Entry<Integer, BloomFilterDraft> draft : drafts.entrySet()) {
      Integer size = sizes.get(draft.getValue());
      if (size != null) {
        byte[] bytes = withHeader(draft.getValue().shrunkTo(size));
        run.add(new Unwritten(rowGroups, draft.getKey(), bytes));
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
      written.add(new Written(filter.rowGroup, filter.column, offset, filter.bytes.length));
      writtenBytes += filter.bytes.length;
    }
    run.clear();
  }

  void noteIn(FileMetaData footer) {
    for (Written filter : written) {
      footer
          .getRow_groups()
          .get(filter.rowGroup)
          .getColumns()
          .get(filter.column)
          .getMeta_data()
          .setBloom_filter_offset(filter.offset)
          .setBloom_filter_length(filter.length);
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
