package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** One row group's Kafka columns. Every method that reads storage blocks. */
public final class RowGroup {
  /** Without a page index every read is of whole columns, which is fine only for small ones. */
  private static final long MAX_UNINDEXED_BYTES = 16 << 20;

  private final InputFile file;
  private final MetadataChecksums seal;
  private final long firstRow;
  private final long rows;
  private final long start;
  private final long length;

  private final ColumnBounds offsets;
  private final ColumnBounds timestamps;

  /** Whether the offsets are known to count up, one by one, without being read. */
  private final boolean consecutive;

  private final boolean hasAllBytes;
  private final Map<RecordColumn, ColumnPages> columns = new EnumMap<>(RecordColumn.class);
  private final Map<RecordColumn, Extent> pageIndexes = new EnumMap<>(RecordColumn.class);
  private final @Nullable Extent timestampIndex;

  /** For each page of the timestamp column, if the file says. */
  private long[] maxTimestamps = new long[0];

  private boolean scanned;

  RowGroup(
      InputFile file,
      MetadataChecksums seal,
      org.apache.parquet.format.RowGroup group,
      long firstRow,
      boolean sorted,
      Map<Integer, LeafColumn> leaves,
      TableLayout layout) {
    this.file = file;
    this.seal = seal;
    this.firstRow = firstRow;
    this.rows = group.getNum_rows();
    List<ColumnChunk> chunks = group.getColumns();
    this.start = ColumnPages.extent(chunks.get(0).getMeta_data()).start();
    this.length =
        chunks.stream().mapToLong(chunk -> chunk.getMeta_data().getTotal_compressed_size()).sum();

    this.offsets = bounds(chunks, RecordColumn.OFFSET.find(leaves, layout));
    this.consecutive = sorted && offsets.min() >= 0 && offsets.max() - offsets.min() == rows - 1;
    LeafColumn timestamp =
        layout.ticksPerMilli() == 0 ? null : RecordColumn.TIMESTAMP.find(leaves, layout);
    this.timestamps =
        bounds(chunks, timestamp).inMillis(timestamp == null ? 0 : timestamp.ticksPerMilli());

    Extent timestampStatistics = null;
    for (RecordColumn role : RecordColumn.values()) {
      LeafColumn leaf = role.find(leaves, layout);
      if (leaf == null) {
        continue;
      }
      ColumnChunk chunk = chunks.get(leaf.index());
      columns.put(role, new ColumnPages(leaf, chunk.getMeta_data(), rows, seal));
      if (chunk.isSetOffset_index_offset()) {
        pageIndexes.put(
            role, extent(chunk.getOffset_index_offset(), chunk.getOffset_index_length()));
        if (role == RecordColumn.TIMESTAMP && chunk.isSetColumn_index_offset()) {
          timestampStatistics =
              extent(chunk.getColumn_index_offset(), chunk.getColumn_index_length());
        }
      }
    }
    this.timestampIndex = timestampStatistics;
    this.hasAllBytes =
        layout.ticksPerMilli() > 0
            && Arrays.stream(RecordColumn.values())
                .allMatch(
                    role ->
                        leaves.containsKey(role.fieldId(layout))
                            ? columns.containsKey(role)
                            : role.mayBeMissing(layout))
            && (layout.typedKey().isEmpty() || hasNoNulls(RecordColumn.KEY))
            && (layout.typedValue().isEmpty() || hasNoNulls(RecordColumn.VALUE));
  }

  /** With {@link #length}, the split that selects this group for the generic reader. */
  public long start() {
    return start;
  }

  public long length() {
    return length;
  }

  /** Its rows' positions in the file. */
  public Range rows() {
    return new Range(firstRow, firstRow + rows);
  }

  /** Those of the file's rows that are in this group, counted from its start. */
  public Range within(Range fileRows) {
    return new Range(
        Math.max(0, fileRows.from() - firstRow), Math.min(rows, fileRows.to() - firstRow));
  }

  public boolean isAllWithin(Range fileRows) {
    return within(fileRows).size() == rows;
  }

  public ColumnBounds offsets() {
    return offsets;
  }

  public long maxTimestamp() {
    return timestamps.max();
  }

  /** Whether the tuned reader understands these columns and can read them in bounded memory. */
  public boolean isDecodable() {
    return hasAllBytes
        && columns.values().stream().allMatch(ColumnPages::isDecodable)
        // The page headers of a list do not say which rows they hold.
        && bytes(unindexed().filter(column -> column.leaf().maxRepetition() > 0))
            <= MAX_UNINDEXED_BYTES;
  }

  public Optional<List<ChunkRows>> sections() {
    return sections(new Range(0, rows));
  }

  /**
   * Cuts some rows into sections. Returns nothing unless the offsets rise strictly: what another
   * writer's file says about its order is not trusted.
   */
  public Optional<List<ChunkRows>> sections(Range wanted) {
    scanPages();
    if (consecutive) {
      return cut(
          wanted,
          part -> new ColumnBounds(offsets.min() + part.from(), offsets.min() + part.to() - 1));
    }
    ColumnPages column = column(RecordColumn.OFFSET);
    ByteRanges pages = ByteRanges.read(file, column.extents(wanted.from(), wanted.to()));
    try (DecodeBuffers space = ParquetResources.of(file).takeBuffers()) {
      ColumnCursor cursor =
          column.cursor(
              pages,
              wanted.from(),
              wanted.to(),
              space.decompressor,
              space.page(RecordColumn.OFFSET));
      return cut(wanted, part -> rising(cursor, part.size()));
    }
  }

  /** Asks for the offsets of each section's rows, in order. */
  private Optional<List<ChunkRows>> cut(Range wanted, Function<Range, ColumnBounds> offsetsOf) {
    List<ChunkRows> sections = new ArrayList<>();
    long last = -1;
    long from = wanted.from();
    for (long to : ChunkSplitter.ends(columns.values(), wanted)) {
      ColumnBounds held = offsetsOf.apply(new Range(from, to));
      if (held.min() <= last) {
        return Optional.empty();
      }
      sections.add(
          new ChunkRows(
              from,
              to,
              held.min(),
              held.max(),
              maxTimestampOf(from, to),
              ChunkSplitter.bytes(columns.values(), from, to)));
      last = held.max();
      from = to;
    }
    return Optional.of(sections);
  }

  /** The first and the last of the next offsets, or unknown bounds unless they rise strictly. */
  private static ColumnBounds rising(ColumnCursor cursor, long rows) {
    long first = cursor.nextNumber();
    long last = first;
    for (long row = 1; row < rows; row++) {
      long offset = cursor.nextNumber();
      if (offset <= last) {
        return ColumnBounds.UNKNOWN;
      }
      last = offset;
    }
    return new ColumnBounds(first, last);
  }

  /** For consecutive sections of this group. */
  public ChunkDecoder decoder(List<ChunkRows> sections) {
    return new ChunkDecoder(file, columns, sections);
  }

  /** Checks the Kafka columns' page checksums. */
  void verifyChecksums() {
    try (SeekableInputStream in = file.newStream()) {
      for (ColumnPages column : columns.values()) {
        in.seek(column.extent().start());
        PageChecksums.verifyAll(in, column.extent().end() - column.extent().start(), seal);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  List<Extent> indexExtents() {
    return Stream.concat(pageIndexes.values().stream(), Stream.ofNullable(timestampIndex)).toList();
  }

  void keepIndexes(ByteRanges indexes) {
    try {
      for (Map.Entry<RecordColumn, Extent> index : pageIndexes.entrySet()) {
        column(index.getKey())
            .usePageIndex(
                Util.readOffsetIndex(
                    seal.checked(indexes.source(index.getValue()), "a page index")));
      }
      if (timestampIndex != null) {
        maxTimestamps =
            Util.readColumnIndex(seal.checked(indexes.source(timestampIndex), "a page index"))
                .getMax_values()
                .stream()
                .mapToLong(
                    max ->
                        max.hasRemaining()
                            ? Math.floorDiv(
                                ColumnBounds.number(max),
                                column(RecordColumn.TIMESTAMP).leaf().ticksPerMilli())
                            : RecordBatch.NO_TIMESTAMP)
                .toArray();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** About how much memory {@link #sections} needs. */
  public long offsetColumnBytes() {
    return consecutive ? 0 : column(RecordColumn.OFFSET).decodedBytes();
  }

  public long heapBytes() {
    return columns.values().stream()
        .mapToLong(column -> 256 + 4L * Long.BYTES * column.pages())
        .sum();
  }

  /** Once is enough, and the readers of an earlier call's sections rely on it. */
  private synchronized void scanPages() {
    if (scanned || bytes(unindexed()) <= MAX_UNINDEXED_BYTES) {
      return;
    }
    try (SeekableInputStream in = file.newStream()) {
      for (ColumnPages column :
          unindexed().filter(flat -> flat.leaf().maxRepetition() == 0).toList()) {
        column.usePageIndex(PageIndexBuilder.of(in, column.extent()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    scanned = true;
  }

  private Stream<ColumnPages> unindexed() {
    return columns.keySet().stream()
        .filter(role -> !pageIndexes.containsKey(role))
        .map(this::column);
  }

  private static long bytes(Stream<ColumnPages> columns) {
    return columns.mapToLong(ColumnPages::decodedBytes).sum();
  }

  private boolean hasNoNulls(RecordColumn role) {
    return columns.containsKey(role) && column(role).hasNoNulls();
  }

  private long maxTimestampOf(long from, long to) {
    ColumnPages column = columns.get(RecordColumn.TIMESTAMP);
    return column != null && maxTimestamps.length == column.pages()
        ? Arrays.stream(maxTimestamps, column.pageOf(from), column.pageOf(to - 1) + 1)
            .max()
            .orElseThrow()
        : timestamps.max();
  }

  private ColumnPages column(RecordColumn role) {
    return requireNonNull(columns.get(role));
  }

  private static Extent extent(long start, int length) {
    return new Extent(start, start + length);
  }

  private static ColumnBounds bounds(List<ColumnChunk> chunks, @Nullable LeafColumn leaf) {
    return leaf == null
        ? ColumnBounds.UNKNOWN
        : ColumnPages.bounds(leaf, chunks.get(leaf.index()).getMeta_data());
  }
}
