package dev.thaw.storage.replay;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Calls {@link ChunkCache#prefetch} for readers that go on where they stopped, further ahead the
 * longer they do. Only reads drive it: it rests when a client stalls, and a lone seek costs nothing
 * extra.
 */
final class ReadAhead {
  private static final long FIRST_LEAD = 2 << 20;
  private static final long MAX_LEAD = 24 << 20;

  /** Several loads can use several cores, and each reuses the memory that was just read through. */
  private static final long MAX_LOAD = 4 << 20;

  private static final int MAX_STEPS = 64;

  record Position(UUID table, int partition, long offset) {}

  private final ChunkCache cache;
  private final Executor workers;

  /** The readers by where they stopped: those that have read once, and those that went on. */
  private final Map<Position, Reader> seeks = positions();

  private final Map<Position, Reader> streams = positions();

  ReadAhead(ChunkCache cache, Executor workers) {
    this.cache = cache;
    this.workers = workers;
  }

  /** Call this before a read, so that one load covers the read and what follows it. */
  Reader before(Position position, OffsetTree tree, long end) {
    Reader reader =
        streams.containsKey(position) ? streams.remove(position) : seeks.remove(position);
    if (reader == null) {
      return new Reader();
    }
    reader.goOn(tree, position.offset(), end);
    return reader;
  }

  void after(Reader reader, Position start, ColdBatches read) {
    Position next = new Position(start.table, start.partition, read.nextOffset());
    (reader.consumed(read.batches().readableBytes()) ? streams : seeks).put(next, reader);
  }

  final class Reader {
    private long lead;
    private long pageBytes;

    /** Chunks up to this offset have been asked for, and they hold this many unread bytes. */
    private long frontier;

    private long bytesAhead;
    private boolean walking;

    private synchronized void goOn(OffsetTree tree, long offset, long end) {
      long allowed = cache.readAheadLimit() / 2 / (streams.size() + 1);
      lead = Math.max(1, Math.min(allowed, Math.max(FIRST_LEAD, Math.min(2 * lead, MAX_LEAD))));
      pageBytes = cache.pagesAheadLimit() / (streams.size() + 1);
      if (frontier <= offset) {
        frontier = offset;
        bytesAhead = 0;
      }
      if (!walking) {
        walk(tree, end, MAX_STEPS);
      }
    }

    /** Returns whether this reader has read more than once. */
    private synchronized boolean consumed(int bytes) {
      bytesAhead -= bytes;
      return lead > 0;
    }

    /** Prefetches until it is {@code lead} bytes ahead. Each missing chunk starts a whole load. */
    private synchronized void walk(OffsetTree tree, long end, int steps) {
      walking = frontier < end && bytesAhead < lead && steps > 0;
      if (!walking) {
        return;
      }
      CompletableFuture<OffsetTree.Cover> cover = tree.cover(frontier);
      cover.whenCompleteAsync(
          // A failure is left for the reader to meet.
          (found, failure) -> walk(tree, end, failure == null && prefetch(found) ? steps - 1 : 0),
          cover.isDone() ? Runnable::run : workers);
    }

    private synchronized boolean prefetch(OffsetTree.Cover cover) {
      long end = cover.end();
      long passed = 0;
      for (OffsetNode.Chunk chunk : cover.chunks()) {
        if (!cache.prefetch(
            chunk.run(),
            chunk.index(),
            Math.max(1, Math.min(lead, MAX_LOAD) / cover.chunks().size()),
            pageBytes / cover.chunks().size())) {
          return false;
        }
        passed += chunk.last() < end ? chunk.run().bytes(chunk.index()) : 0;
      }
      bytesAhead += passed;
      frontier = Math.max(frontier, end);
      return true;
    }
  }

  private static Map<Position, Reader> positions() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumSize(16_384)
        .expireAfterWrite(Duration.ofSeconds(10))
        .<Position, Reader>build()
        .asMap();
  }
}
