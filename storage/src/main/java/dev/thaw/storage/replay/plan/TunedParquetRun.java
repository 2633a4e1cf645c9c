package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.table.parquet.ByteRanges;
import dev.thaw.storage.table.parquet.ChunkDecoder;
import dev.thaw.storage.table.parquet.ChunkRows;
import dev.thaw.storage.table.parquet.RowGroup;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * A sorted row group as a run. A {@link ChunkDecoder} fetches and decodes its chunks.
 *
 * @param deleted the rows to leave out, counted from the group's start
 */
record TunedParquetRun(
    FileSplit.PartitionKey source,
    RowGroup group,
    List<ChunkRows> rows,
    RoaringBitmap deleted,
    ReadOptions options)
    implements SortedRun {

  /** A row group with forms may be cut anew, and its cached chunks must not pass for the new. */
  private record CutKey(FileSplit.PartitionKey source, List<ChunkRows> rows, BatchStyle style)
      implements Key {
    @Override
    public int hashCode() {
      return source.hashCode();
    }
  }

  @Override
  public Key key() {
    return new CutKey(source, rows, options.style());
  }

  @Override
  public SortedRun readWith(ReadOptions wanted) {
    return new TunedParquetRun(source, group, rows, deleted, wanted);
  }

  OffsetTree tree() {
    return new OffsetTree(nodesOf(this));
  }

  /** Returns a node for each chunk, which {@code run} is to load. */
  List<OffsetNode> nodesOf(SortedRun run) {
    List<OffsetNode> nodes = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      ChunkRows chunk = rows.get(i);
      nodes.add(
          new OffsetNode.Chunk(
              chunk.firstOffset(), chunk.lastOffset(), chunk.maxTimestamp(), run, i));
    }
    return nodes;
  }

  @Override
  public BatchStyle style() {
    return options.style();
  }

  @Override
  public int chunks() {
    return rows.size();
  }

  @Override
  public long bytes(int chunk) {
    return rows.get(chunk).bytes();
  }

  @Override
  public long pageBytes(int from, int to) {
    return decoder(from, to).pageBytes(gaps());
  }

  @Override
  public long workingBytes(int from, int to) {
    return decoder(from, to).workingBytes();
  }

  @Override
  public Pages fetch(int from, int to) {
    ByteRanges pages = source.split().namingFileOnFailure(() -> decoder(from, to).fetch(gaps()));
    return new Pages() {
      @Override
      public void decode(int first, int end, Consumer<ByteBuffer> sink) {
        source
            .split()
            .namingFileOnFailure(
                () -> {
                  decoder(first, end).decode(pages, options.style(), deleted, sink);
                  return this;
                });
      }

      @Override
      public void recycle() {
        pages.close();
      }
    };
  }

  private ChunkDecoder decoder(int from, int to) {
    return group.decoder(rows.subList(from, to));
  }

  /** A turn reads a small part of each column, and the gaps hold what the later turns will read. */
  private ByteRanges.Gaps gaps() {
    return options.takesTurns() ? ByteRanges.Gaps.AVOID : ByteRanges.Gaps.READ;
  }
}
