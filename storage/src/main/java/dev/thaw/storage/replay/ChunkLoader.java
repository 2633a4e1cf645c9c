package dev.thaw.storage.replay;

import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.replay.settings.ReadOptions;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Loads chunks for one read. A reader that takes turns with others gets, in one load, the whole
 * chunks that its read can return, and nothing else: whatever it left in memory would have to stay
 * there until every other reader has had its turn.
 */
record ChunkLoader(ChunkCache cache, ReadOptions options) {
  /**
   * Returns how many chunks, from those of the cover on, a turn that begins at {@code offset} has.
   */
  int turnLength(OffsetTree.Cover cover, long offset) {
    if (cover.chunks().size() != 1 || cover.chunks().get(0).first() < offset) {
      return 1;
    }
    OffsetNode.Chunk first = cover.chunks().get(0);
    SortedRun run = first.run();
    int next = first.index() + 1;
    long bytes = run.bytes(first.index());
    while (next < run.chunks() && bytes + run.bytes(next) <= options.maxBytes()) {
      bytes += run.bytes(next++);
    }
    return next - first.index();
  }

  /** Starts the load that a read from {@code offset} needs first, if there is room to keep it. */
  void prefetch(OffsetTree.Cover cover, long offset) {
    int count = options.takesTurns() ? turnLength(cover, offset) : 1;
    for (OffsetNode.Chunk chunk : cover.chunks()) {
      long bytes =
          IntStream.range(chunk.index(), chunk.index() + count).mapToLong(chunk.run()::bytes).sum();
      cache.prefetch(chunk.run(), chunk.index(), Math.max(1, bytes), pageBytes(chunk));
    }
  }

  boolean isLoaded(OffsetTree.Cover cover) {
    for (OffsetNode.Chunk chunk : cover.chunks()) {
      if (!cache.isLoaded(chunk.run(), chunk.index())) {
        return false;
      }
    }
    return true;
  }

  CompletableFuture<ByteBuf> acquire(OffsetNode.Chunk chunk) {
    return cache.acquire(chunk.run(), chunk.index(), pageBytes(chunk));
  }

  /** How many bytes of pages to fetch at once, which later loads then need no request for. */
  private long pageBytes(OffsetNode.Chunk chunk) {
    if (options.takesTurns()) {
      return cache.pagesAheadLimit() / options.turnAmong();
    }
    // Few seeks land in a run's first chunk. Whoever is there has most likely come to replay it.
    return chunk.index() == 0 ? cache.pagesAheadLimit() / 8 : 0;
  }
}
