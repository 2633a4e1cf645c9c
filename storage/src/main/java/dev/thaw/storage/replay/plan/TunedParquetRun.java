package dev.thaw.storage.replay.plan;

import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.table.parquet.ByteRanges;
import dev.thaw.storage.table.parquet.ChunkDecoder;
import dev.thaw.storage.table.parquet.ChunkRows;
import dev.thaw.storage.table.parquet.RowGroup;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A row group that is sorted as it stands, read by the tuned reader. */
record TunedParquetRun(FileRowsKey.Share key, RowGroup group, List<ChunkRows> sections)
    implements SortedRun {

  OffsetTree spans() {
    return new OffsetTree(
        IntStream.range(0, sections.size())
            .mapToObj(
                i -> {
                  ChunkRows section = sections.get(i);
                  return new OffsetNode.Chunk(
                      section.firstOffset(), section.lastOffset(), section.maxTimestamp(), this, i);
                })
            .toList());
  }

  @Override
  public int chunks() {
    return sections.size();
  }

  @Override
  public long bytes(int chunk) {
    return sections.get(chunk).bytes();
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
    ByteRanges pages = key.part().reading(decoder(from, to)::fetch);
    return new Pages() {
      @Override
      public void decode(int first, int end, Consumer<ByteBuffer> sink) {
        key.part()
            .reading(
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
    return group.decoder(sections.subList(from, to));
  }
}
