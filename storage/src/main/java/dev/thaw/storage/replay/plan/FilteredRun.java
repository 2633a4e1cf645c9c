package dev.thaw.storage.replay.plan;

import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.replay.filter.BoundFilter;
import dev.thaw.storage.replay.filter.FileSearch;
import dev.thaw.storage.replay.settings.ReadOptions;
import dev.thaw.storage.table.parquet.ChunkRows;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * Neighbouring chunks of a row group that all have rows which may match. It frames only those rows,
 * and then has the filter check and reshape their records.
 *
 * @param candidates has the chunks, with every other row counted as deleted
 */
record FilteredRun(
    TunedParquetRun candidates, BoundFilter filter, Condition toCheck, BatchStyle style)
    implements SortedRun {
  /** A search reads few of a row group's pages, so it must not read the bytes between them. */
  private static final ReadOptions SPARSE = new ReadOptions(1, BatchStyle.PLAIN, 1);

  private record StyledKey(Key candidates, BatchStyle style) implements Key {}

  /** Returns the chunks of a whole row group that have candidates. */
  static OffsetTree treeOf(TunedParquetRun all, FileSearch.Candidates found, BoundFilter filter) {
    RoaringBitmap skipped =
        RoaringBitmap.flip(
            RoaringBitmap.andNot(found.rows(), all.deleted()), 0, all.group().rows().size());
    skipped.runOptimize();
    List<OffsetNode> nodes = new ArrayList<>();
    int from = 0;
    for (int to = 0; to <= all.chunks(); to++) {
      if (to == all.chunks() || wanted(all.rows().get(to), skipped) == 0) {
        TunedParquetRun run =
            new TunedParquetRun(
                all.source(), all.group(), all.rows().subList(from, to), skipped, SPARSE);
        nodes.addAll(run.nodesOf(new FilteredRun(run, filter, found.toCheck(), BatchStyle.PLAIN)));
        from = to + 1;
      }
    }
    return new OffsetTree(nodes);
  }

  @Override
  public Key key() {
    return new StyledKey(candidates.key(), style);
  }

  @Override
  public SortedRun readWith(ReadOptions options) {
    return new FilteredRun(candidates, filter, toCheck, options.style());
  }

  @Override
  public boolean isSlowToDecode() {
    return true;
  }

  @Override
  public int chunks() {
    return candidates.chunks();
  }

  @Override
  public long bytes(int chunk) {
    ChunkRows rows = candidates.rows().get(chunk);
    return 1 + rows.bytes() * wanted(rows, candidates.deleted()) / (rows.toRow() - rows.fromRow());
  }

  @Override
  public long pageBytes(int from, int to) {
    return candidates.pageBytes(from, to);
  }

  @Override
  public long workingBytes(int from, int to) {
    return candidates.workingBytes(from, to) + 2 * bytes(from);
  }

  @Override
  public Pages fetch(int from, int to) {
    Pages pages = candidates.fetch(from, to);
    return new Pages() {
      @Override
      public void decode(int first, int end, Consumer<ByteBuffer> sink) {
        BatchWriter writer = new BatchWriter(0).use(style);
        pages.decode(
            first,
            end,
            batches -> {
              filter.keep(
                  candidates.source().partition(),
                  KafkaRecord.parse(Unpooled.wrappedBuffer(batches), 0, Long.MAX_VALUE),
                  toCheck,
                  writer::append);
              sink.accept(writer.finish());
            });
      }

      @Override
      public void recycle() {
        pages.recycle();
      }
    };
  }

  private static long wanted(ChunkRows chunk, RoaringBitmap skipped) {
    return chunk.toRow()
        - chunk.fromRow()
        - skipped.rangeCardinality(chunk.fromRow(), chunk.toRow());
  }
}
