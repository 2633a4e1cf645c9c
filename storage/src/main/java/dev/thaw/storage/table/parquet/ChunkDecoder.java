package dev.thaw.storage.table.parquet;

import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Turns consecutive chunks of a row group into batches. {@link #fetch} reads their pages as {@link
 * ByteRanges}. {@link #decode} puts a {@link ColumnCursor} on each column, and a {@link
 * RecordFramer} makes records of their values, or of {@link RebuiltValues} where rows have forms. A
 * column whose values the statistics give is not read. It blocks, and is for one thread and one
 * decoding.
 */
public final class ChunkDecoder {
  /** Rows may take this many times their estimate, and a little more for a large record. */
  private static final int MAX_EXCESS = 3;

  private static final long SPARE_BYTES = 4 << 20;

  private final InputFile file;
  private final RowGroupColumns columns;
  private final List<ChunkRows> chunks;
  private final long from;
  private final long to;
  private final Map<RecordColumn, ColumnPages> stored = new EnumMap<>(RecordColumn.class);
  private final Map<RecordColumn, ColumnCursor> cursors = new EnumMap<>(RecordColumn.class);

  ChunkDecoder(InputFile file, RowGroupColumns columns, List<ChunkRows> chunks) {
    ChunkRows first = chunks.get(0);
    ChunkRows last = chunks.get(chunks.size() - 1);
    this.file = file;
    this.columns = columns;
    this.chunks = chunks;
    this.from = first.fromRow();
    this.to = last.toRow();
    ColumnPages headerKeys = columns.kafka.get(RecordColumn.HEADER_KEY);
    boolean hasHeaders = headerKeys != null && !headerKeys.allNull;
    columns.kafka.forEach(
        (kind, column) -> {
          // The offsets were seen to rise when the chunks were cut.
          if (kind == RecordColumn.OFFSET
              && last.lastOffset() - first.firstOffset() == to - from - 1) {
            cursors.put(kind, ColumnCursor.counting(first.firstOffset(), 1));
          } else if (column.constant.isPresent()) {
            cursors.put(kind, ColumnCursor.counting(column.constant.getAsLong(), 0));
          } else if (kind == RecordColumn.HEADER_KEY_BYTES
              ? !column.allNull
              : hasHeaders || column.leaf.maxRepetition() == 0) {
            stored.put(kind, column);
          }
        });
  }

  public long pageBytes(ByteRanges.Gaps gaps) {
    return ByteRanges.sizeOf(extents(), gaps);
  }

  /** One chunk is in memory twice, decompressed and framed, beside a page of each typed column. */
  public long workingBytes() {
    return 2 * largestChunk()
        + columns.typedToFetch().stream().mapToLong(column -> column.workingBytes(from)).sum();
  }

  /** Reads the pages. They also serve a decoder of any of these chunks. */
  public ByteRanges fetch(ByteRanges.Gaps gaps) {
    return ByteRanges.read(file, extents(), gaps);
  }

  /**
   * Passes on the batches of each chunk, without the {@code deleted} rows. They are valid only
   * during the call.
   */
  public void decode(
      ByteRanges bytes, BatchStyle style, RoaringBitmap deleted, Consumer<ByteBuffer> sink) {
    try (DecodeBuffers buffers = ParquetResources.of(file).takeBuffers()) {
      buffers.writer.use(style);
      RecordFramer framer = framer(bytes, buffers);
      boolean isChecked = columns.hidesSizes();
      long allowed = SPARE_BYTES;
      for (ChunkRows chunk : chunks) {
        // What one chunk leaves unused refills the spare bytes, but never beyond their start.
        allowed = Math.min(allowed, SPARE_BYTES) + MAX_EXCESS * chunk.bytes();
        boolean fits = framer.frame(chunk, deleted, isChecked ? allowed : Long.MAX_VALUE);
        int framed = buffers.writer.size();
        if (!fits) {
          throw columns.underestimated(chunk, framed);
        }
        allowed = Math.max(0, allowed - framed);
        sink.accept(buffers.writer.finish());
      }
    } catch (RuntimeException e) {
      ParquetResources.of(file).tails.forget(file);
      throw e;
    }
  }

  private RecordFramer framer(ByteRanges bytes, DecodeBuffers buffers) {
    stored.forEach(
        (kind, column) -> {
          if (!kind.isForm()) {
            cursors.put(
                kind,
                ColumnCursor.over(column.leaf, column.open(bytes, from, to, buffers).cursor()));
          }
        });
    buffers.writer.reserve(Math.toIntExact(largestChunk() * 17 / 16));
    ColumnPages timestamps = columns.kafka.get(RecordColumn.TIMESTAMP);
    return new RecordFramer(
        cursors,
        rebuilt(bytes, buffers),
        timestamps == null ? 1 : timestamps.leaf.ticksPerMilli(),
        buffers.writer);
  }

  private @Nullable RebuiltValues rebuilt(ByteRanges bytes, DecodeBuffers buffers) {
    return columns.typed == null
        ? null
        : new RebuiltValues(
            columns.typed,
            columns.get(RecordColumn.FORM),
            columns.choices(),
            column -> column.open(bytes, from, to, buffers));
  }

  private long largestChunk() {
    return chunks.stream().mapToLong(ChunkRows::bytes).max().orElseThrow();
  }

  private List<Extent> extents() {
    List<Extent> extents = new ArrayList<>();
    stored.values().forEach(column -> extents.addAll(column.extents(from, to)));
    columns.typedToFetch().forEach(column -> extents.addAll(column.extents(from, to)));
    return extents;
  }
}
