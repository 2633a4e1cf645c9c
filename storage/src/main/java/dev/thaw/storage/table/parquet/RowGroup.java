package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.io.InputFile;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * One row group's records. It cuts its rows into chunks, and gives a {@link ChunkDecoder} for them.
 * Methods that read storage block.
 */
public final class RowGroup {
  private final InputFile file;
  private final MetadataChecksums checksums;
  private final long firstRow;
  private final long rows;
  private final Range split;

  private final ColumnBounds offsets;
  private final ColumnBounds timestamps;

  /** Whether the offsets are known to count up, one by one, without being read. */
  private final boolean consecutive;

  private final RowGroupColumns columns;
  private final @Nullable Extent timestampIndex;

  /** The greatest timestamp of each page, if the file says. */
  private long[] maxTimestamps = new long[0];

  RowGroup(
      InputFile file,
      MetadataChecksums checksums,
      org.apache.parquet.format.RowGroup group,
      long firstRow,
      boolean sorted,
      Map<Integer, LeafColumn> leaves,
      TableLayout layout,
      ForeignIds names) {
    this.file = file;
    this.checksums = checksums;
    this.firstRow = firstRow;
    this.rows = group.getNum_rows();
    List<ColumnChunk> chunks = group.getColumns();
    this.split = ColumnPages.split(chunks);

    this.offsets = bounds(chunks, RecordColumn.OFFSET.find(leaves, layout));
    this.consecutive = sorted && offsets.min() >= 0 && offsets.max() - offsets.min() == rows - 1;
    LeafColumn timestamp =
        layout.ticksPerMilli() == 0 ? null : RecordColumn.TIMESTAMP.find(leaves, layout);
    this.timestamps =
        bounds(chunks, timestamp).inMillis(timestamp == null ? 0 : timestamp.ticksPerMilli());

    this.columns =
        new RowGroupColumns(
            file,
            rows,
            leaves,
            layout,
            names,
            leaf ->
                new ColumnPages(leaf, chunks.get(leaf.index()), group.getNum_rows(), checksums));
    ColumnPages times = columns.kafka.get(RecordColumn.TIMESTAMP);
    ColumnChunk chunk =
        times == null || times.pageIndex == null ? null : chunks.get(times.leaf.index());
    this.timestampIndex =
        chunk != null && chunk.isSetColumn_index_offset()
            ? Extent.of(chunk.getColumn_index_offset(), chunk.getColumn_index_length())
            : null;
  }

  /** See {@link ColumnPages#split}. */
  public Range split() {
    return split;
  }

  /** Returns the positions of its rows in the file. */
  public Range rows() {
    return new Range(firstRow, firstRow + rows);
  }

  /** Returns those of the file's rows that are in this group, counted from its start. */
  public Range within(Range fileRows) {
    return new Range(
        Math.max(0, fileRows.from() - firstRow), Math.min(rows, fileRows.to() - firstRow));
  }

  public ColumnBounds offsets() {
    return offsets;
  }

  public long maxTimestamp() {
    return timestamps.max();
  }

  /** Whether the tuned reader understands these columns and can read them in bounded memory. */
  public boolean isDecodable() {
    return columns.isDecodable();
  }

  /** Counts the decodings that have changed what {@link #isDecodable} or {@link #chunks} gives. */
  public int corrections() {
    return columns.corrections.count();
  }

  public Optional<List<ChunkRows>> chunks() {
    return chunks(new Range(0, rows));
  }

  /**
   * Cuts some rows into chunks. Returns nothing unless the offsets rise strictly: what another
   * writer's file says about its order is not trusted.
   */
  public Optional<List<ChunkRows>> chunks(Range wanted) {
    columns.locatePages();
    if (consecutive) {
      long base = offsets.min();
      return cut(wanted, chunk -> new ColumnBounds(base + chunk.from(), base + chunk.to() - 1));
    }
    ColumnPages column = columns.get(RecordColumn.OFFSET);
    ByteRanges pages = ByteRanges.read(file, column.extents(wanted.from(), wanted.to()));
    try (DecodeBuffers buffers = ParquetResources.of(file).takeBuffers()) {
      LeafCursor cursor = column.open(pages, wanted.from(), wanted.to(), buffers).cursor();
      return cut(wanted, chunk -> rising(cursor, chunk.size()));
    }
  }

  /** Calls {@code offsetsOf} with each chunk's rows, in order. */
  private Optional<List<ChunkRows>> cut(Range wanted, Function<Range, ColumnBounds> offsetsOf) {
    ChunkSplitter splitter = columns.splitter();
    List<ChunkRows> chunks = new ArrayList<>();
    long last = -1;
    long from = wanted.from();
    for (long to : splitter.ends(wanted)) {
      ColumnBounds held = offsetsOf.apply(new Range(from, to));
      if (held.min() <= last) {
        return Optional.empty();
      }
      long bytes = splitter.bytes(from, to);
      chunks.add(new ChunkRows(from, to, held.min(), held.max(), maxTimestampOf(from, to), bytes));
      last = held.max();
      from = to;
    }
    return Optional.of(chunks);
  }

  /** Returns the bounds of the next offsets. They are unknown unless the offsets rise strictly. */
  private static ColumnBounds rising(LeafCursor cursor, long rows) {
    long first = cursor.take();
    long last = first;
    for (long row = 1; row < rows; row++) {
      long offset = cursor.take();
      if (offset <= last) {
        return ColumnBounds.UNKNOWN;
      }
      last = offset;
    }
    return new ColumnBounds(first, last);
  }

  /** The chunks must be consecutive, and of this group. */
  public ChunkDecoder decoder(List<ChunkRows> chunks) {
    return new ChunkDecoder(file, columns, chunks);
  }

  /** Returns the typed fields that the rows' forms need. Throws if the file lacks one. */
  public Set<Integer> formFields() {
    return columns.formFields();
  }

  public boolean hasForms() {
    return columns.typed != null;
  }

  void verify() {
    columns.verify();
  }

  List<Extent> indexExtents() {
    return Stream.concat(columns.indexExtents().stream(), Stream.ofNullable(timestampIndex))
        .toList();
  }

  void keepIndexes(ByteRanges indexes) {
    columns.keepIndexes(indexes);
    try {
      if (timestampIndex != null) {
        InputStream stored = checksums.checked(indexes.source(timestampIndex), "a page index");
        long unit = columns.get(RecordColumn.TIMESTAMP).leaf.ticksPerMilli();
        maxTimestamps =
            Util.readColumnIndex(stored).getMax_values().stream()
                .mapToLong(
                    max ->
                        max.hasRemaining()
                            ? Math.floorDiv(ColumnBounds.number(max), unit)
                            : RecordBatch.NO_TIMESTAMP)
                .toArray();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** About how much memory it takes to cut chunks. */
  public long offsetColumnBytes() {
    return consecutive ? 0 : columns.get(RecordColumn.OFFSET).decodedBytes;
  }

  public long heapBytes() {
    return columns.heapBytes();
  }

  private long maxTimestampOf(long from, long to) {
    ColumnPages column = columns.kafka.get(RecordColumn.TIMESTAMP);
    return column != null && maxTimestamps.length == column.pages()
        ? Arrays.stream(maxTimestamps, column.pageOf(from), column.pageOf(to - 1) + 1)
            .max()
            .orElseThrow()
        : timestamps.max();
  }

  private static ColumnBounds bounds(List<ColumnChunk> chunks, @Nullable LeafColumn leaf) {
    return leaf == null
        ? ColumnBounds.UNKNOWN
        : ColumnPages.bounds(leaf, chunks.get(leaf.index()).getMeta_data());
  }
}
