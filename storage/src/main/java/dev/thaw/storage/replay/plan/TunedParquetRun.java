package dev.thaw.storage.replay.plan;

import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.table.parquet.ByteRanges;
import dev.thaw.storage.table.parquet.ChunkDecoder;
import dev.thaw.storage.table.parquet.ChunkRows;
import dev.thaw.storage.table.parquet.RowGroup;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A sorted row group as a run. A {@link ChunkDecoder} fetches and decodes its chunks. */
record TunedParquetRun(FileSplit.PartitionKey key, RowGroup group, List<ChunkRows> rows)
    implements SortedRun {

  OffsetTree tree() {
    List<OffsetNode> nodes = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      ChunkRows chunk = rows.get(i);
      nodes.add(
          new OffsetNode.Chunk(
              chunk.firstOffset(), chunk.lastOffset(), chunk.maxTimestamp(), this, i));
    }
    return new OffsetTree(nodes);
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
    return decoder(from, to).pageBytes();
  }

  @Override
  public long workingBytes(int from, int to) {
    return decoder(from, to).workingBytes();
  }

  @Override
  public Pages fetch(int from, int to) {
    ByteRanges pages = key.split().namingFileOnFailure(decoder(from, to)::fetch);
    return new Pages() {
      @Override
      public void decode(int first, int end, Consumer<ByteBuffer> sink) {
        key.split()
            .namingFileOnFailure(
                () -> {
                  decoder(first, end).decode(pages, sink);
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
}
