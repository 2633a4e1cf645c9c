package dev.thaw.storage.replay.plan;

import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.record.BatchWriter;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.replay.settings.ReadOptions;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One partition's blocks from any number of sorted copies, merged a chunk at a time. */
final class MergedRun implements SortedRun {
  private static final long MIN_CHUNK_BYTES = 512 * 1024;

  /** A chunk's offsets, the blocks that may hold some of them, and about its size. */
  private record ChunkBlocks(ColumnBounds offsets, List<SortedBlock> blocks, long bytes) {}

  /** Equal only to itself: merging again is cheap. It must not keep the run's blocks alive. */
  private static final class UniqueKey implements Key {}

  private record StyledKey(Key merge, BatchStyle style) implements Key {}

  private final Key key;
  private final BatchStyle style;
  private final long maxChunkBytes;
  private final List<ChunkBlocks> chunks;

  MergedRun(List<SortedCopy> copies, int partition, ColumnBounds range, long maxChunkBytes) {
    this(new UniqueKey(), BatchStyle.PLAIN, maxChunkBytes, new ArrayList<>());
    split(copies.stream().flatMap(copy -> copy.blocks(partition).stream()).toList(), range);
  }

  private MergedRun(Key key, BatchStyle style, long maxChunkBytes, List<ChunkBlocks> chunks) {
    this.key = key;
    this.style = style;
    this.maxChunkBytes = maxChunkBytes;
    this.chunks = chunks;
  }

  OffsetTree tree() {
    List<OffsetNode> nodes = new ArrayList<>();
    for (ChunkBlocks chunk : chunks) {
      long time = chunk.blocks.stream().mapToLong(SortedBlock::maxTimestamp).max().orElseThrow();
      nodes.add(
          new OffsetNode.Chunk(chunk.offsets.min(), chunk.offsets.max(), time, this, nodes.size()));
    }
    return new OffsetTree(nodes);
  }

  long heapBytes() {
    return chunks.stream().mapToLong(chunk -> 200 + 4L * chunk.blocks.size()).sum();
  }

  @Override
  public Key key() {
    return new StyledKey(key, style);
  }

  @Override
  public SortedRun readWith(ReadOptions options) {
    return new MergedRun(key, options.style(), maxChunkBytes, chunks);
  }

  @Override
  public BatchStyle style() {
    return style;
  }

  @Override
  public int chunks() {
    return chunks.size();
  }

  @Override
  public long bytes(int chunk) {
    return chunks.get(chunk).bytes;
  }

  /** One chunk is in memory at a time, three times over: as bytes, as records, and framed. */
  @Override
  public long workingBytes(int from, int to) {
    return 3 * IntStream.range(from, to).mapToLong(this::bytes).max().orElseThrow();
  }

  /** The blocks are local, so each is read only when it is merged. */
  @Override
  public long pageBytes(int from, int to) {
    return 0;
  }

  @Override
  public Pages fetch(int from, int to) {
    return this::merge;
  }

  private void merge(int from, int to, Consumer<ByteBuffer> sink) {
    BatchWriter writer = new BatchWriter((int) MIN_CHUNK_BYTES).use(style);
    for (ChunkBlocks chunk : chunks.subList(from, to)) {
      List<KafkaRecord> records = new ArrayList<>();
      for (SortedBlock block : chunk.blocks) {
        List<KafkaRecord> within =
            KafkaRecord.parse(
                Unpooled.wrappedBuffer(block.read()), chunk.offsets.min(), chunk.offsets.max() + 1);
        // Records keep their whole block alive, which is too much if they are few of its records.
        records.addAll(
            block.bytesWithin(chunk.offsets) < block.size() / 2.0
                ? within.stream().map(KafkaRecord::copy).toList()
                : within);
      }
      KafkaRecord.inOrder(records).forEach(writer::append);
      sink.accept(writer.finish());
    }
  }

  /**
   * Halves the range until it is small. A block that reaches beyond a chunk is read again for the
   * next one, so chunks stay larger where many blocks do.
   */
  private void split(List<SortedBlock> candidates, ColumnBounds limits) {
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
      chunks.add(new ChunkBlocks(range, blocks, bytes));
      return;
    }
    long middle = range.min() + (range.max() - range.min()) / 2;
    split(blocks, new ColumnBounds(range.min(), middle));
    split(blocks, new ColumnBounds(middle + 1, range.max()));
  }
}
