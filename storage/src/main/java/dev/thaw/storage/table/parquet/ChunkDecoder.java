package dev.thaw.storage.table.parquet;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.io.InputFile;

/** One pass over consecutive sections. It reads no column whose values are known already. */
public final class ChunkDecoder {
  private final InputFile file;
  private final List<ChunkRows> sections;
  private final long from;
  private final long to;
  private final Map<RecordColumn, ColumnPages> stored = new EnumMap<>(RecordColumn.class);
  private final Map<RecordColumn, ColumnCursor> cursors = new EnumMap<>(RecordColumn.class);

  ChunkDecoder(InputFile file, Map<RecordColumn, ColumnPages> columns, List<ChunkRows> sections) {
    ChunkRows first = sections.get(0);
    ChunkRows last = sections.get(sections.size() - 1);
    this.file = file;
    this.sections = sections;
    this.from = first.fromRow();
    this.to = last.toRow();
    boolean hasHeaders =
        columns.containsKey(RecordColumn.HEADER_KEY)
            && !columns.get(RecordColumn.HEADER_KEY).isAllNull();
    columns.forEach(
        (role, column) -> {
          // The offsets were seen to rise when the sections were cut.
          if (role == RecordColumn.OFFSET
              && last.lastOffset() - first.firstOffset() == to - from - 1) {
            cursors.put(role, ColumnCursor.counting(column.leaf(), first.firstOffset(), 1));
          } else if (column.constant().isPresent()) {
            cursors.put(
                role, ColumnCursor.counting(column.leaf(), column.constant().getAsLong(), 0));
          } else if (role == RecordColumn.HEADER_KEY_BYTES
              ? !column.isAllNull()
              : hasHeaders || column.leaf().maxRepetition() == 0) {
            stored.put(role, column);
          }
        });
  }

  public long pageBytes() {
    return ByteRanges.sizeOf(extents());
  }

  /** One section twice: decompressed, and framed. */
  public long workingBytes() {
    return 2 * largestSection();
  }

  /** Blocks. The pages also do for the decoder of any of these sections. */
  public ByteRanges fetch() {
    return ByteRanges.read(file, extents());
  }

  /**
   * Blocks, and passes on the batches of each section, valid only during the call. Call it once.
   */
  public void decode(Consumer<ByteBuffer> sink) {
    try (ByteRanges pages = fetch()) {
      decode(pages, sink);
    }
  }

  /** The same from pages that were fetched already. */
  public void decode(ByteRanges bytes, Consumer<ByteBuffer> sink) {
    try (DecodeBuffers space = ParquetResources.of(file).takeBuffers()) {
      stored.forEach(
          (role, column) ->
              cursors.put(
                  role, column.cursor(bytes, from, to, space.decompressor, space.page(role))));
      space.writer.reserve(Math.toIntExact(largestSection() * 17 / 16));
      RecordFramer framer = new RecordFramer(cursors, space.writer);
      for (ChunkRows section : sections) {
        sink.accept(framer.frame(section));
      }
    }
  }

  private long largestSection() {
    return sections.stream().mapToLong(ChunkRows::bytes).max().orElseThrow();
  }

  private List<Extent> extents() {
    return stored.values().stream().flatMap(column -> column.extents(from, to).stream()).toList();
  }
}
