package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.SortedRun;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One partition's blocks from any number of sorted copies, merged a chunk at a time. */
final class MergedRun implements SortedRun {
  private static final long MIN_CHUNK_BYTES = 512 * 1024;

  /**
   * The offsets of a chunk, the blocks that may have some of them, and about how many bytes they
   * are.
   */
  private record Cut(ColumnBounds offsets, List<SortedBlock> blocks, long bytes) {}

  /** Equal only to itself: merging again is cheap. It must not keep the run's blocks alive. */
  private static final class UniqueKey implements Key {}

  private final Key key = new UniqueKey();

  private final long maxChunkBytes;
  private final List<Cut> cuts = new ArrayList<>();

  MergedRun(List<SortedCopy> copies, int partition, ColumnBounds range, long maxChunkBytes) {
    this.maxChunkBytes = maxChunkBytes;
    cut(copies.stream().flatMap(copy -> copy.blocks(partition).stream()).toList(), range);
  }

  OffsetTree spans() {
    return new OffsetTree(IntStream.range(0, cuts.size()).mapToObj(this::chunk).toList());
  }

  long heapBytes() {
    return cuts.stream().mapToLong(cut -> 200 + 4L * cut.blocks.size()).sum();
  }

  @Override
  public Key key() {
    return key;
  }

  @Override
  public int chunks() {
    return cuts.size();
  }

  @Override
  public long bytes(int chunk) {
    return cuts.get(chunk).bytes;
  }

  /** One chunk at a time: as bytes, as rows, and framed. */
  @Override
  public long workingBytes(int from, int to) {
    return 3 * IntStream.range(from, to).mapToLong(this::bytes).max().orElseThrow();
  }

  /** Its blocks are local, so each is read only when it is merged. */
  @Override
  public long pageBytes(int from, int to) {
    return 0;
  }

  @Override
  public Pages fetch(int from, int to) {
    return this::merge;
  }

  private void merge(int from, int to, Consumer<ByteBuffer> sink) {
    BatchWriter writer = new BatchWriter((int) MIN_CHUNK_BYTES);
    for (Cut cut : cuts.subList(from, to)) {
      List<KafkaRecord> rows = new ArrayList<>();
      for (SortedBlock block : cut.blocks) {
        List<KafkaRecord> within =
            KafkaRecord.parse(
                Unpooled.wrappedBuffer(block.read()), cut.offsets.min(), cut.offsets.max() + 1);
        // Rows keep their whole block alive, which is too much where it has only a few of them.
        rows.addAll(
            block.bytesWithin(cut.offsets) < block.size() / 2.0
                ? within.stream().map(KafkaRecord::copy).toList()
                : within);
      }
      KafkaRecord.inOrder(rows).forEach(writer::append);
      sink.accept(writer.finish());
    }
  }

  /**
   * Halves the range until it is small. Blocks that reach beyond a chunk are read again for the
   * next, so where many do, chunks stay larger.
   */
  private void cut(List<SortedBlock> candidates, ColumnBounds limits) {
    List<SortedBlock> blocks = candidates.stream().filter(block -> block.overlaps(limits)).toList();
    if (blocks.isEmpty()) {
      return;
    }
    ColumnBounds range =
        limits.within(
            new ColumnBounds(
                blocks.stream().mapToLong(SortedBlock::first).min().orElseThrow(),
                blocks.stream().mapToLong(SortedBlock::last).max().orElseThrow()));
    long bytes = (long) blocks.stream().mapToDouble(block -> block.bytesWithin(range)).sum();
    long overlap = blocks.stream().mapToLong(SortedBlock::size).sum() - bytes;
    if (range.isSingle()
        || blocks.size() == 1
        || bytes <= Math.max(MIN_CHUNK_BYTES, Math.min(maxChunkBytes, 4 * overlap))) {
      cuts.add(new Cut(range, blocks, bytes));
      return;
    }
    long middle = range.min() + (range.max() - range.min()) / 2;
    cut(blocks, new ColumnBounds(range.min(), middle));
    cut(blocks, new ColumnBounds(middle + 1, range.max()));
  }

  private OffsetNode.Chunk chunk(int index) {
    Cut cut = cuts.get(index);
    return new OffsetNode.Chunk(
        cut.offsets.min(),
        cut.offsets.max(),
        cut.blocks.stream().mapToLong(SortedBlock::maxTimestamp).max().orElseThrow(),
        this,
        index);
  }
}
