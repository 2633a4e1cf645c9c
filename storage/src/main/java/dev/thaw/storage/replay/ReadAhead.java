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
 * Loads ahead of readers that go on where they stopped, further the longer they do. Only reads
 * drive it, so it rests when a client stalls, and a lone seek costs nothing extra.
 */
final class ReadAhead {
  private static final long FIRST_LEAD = 2 << 20;
  private static final long MAX_LEAD = 24 << 20;

  /** Several loads can use several cores, and each reuses the memory that was just read through. */
  private static final long MAX_LOAD = 4 << 20;

  private static final int MAX_STEPS = 64;

  record Place(UUID table, int partition, long offset) {
    Place at(long next) {
      return new Place(table, partition, next);
    }
  }

  private final ChunkCache cache;
  private final Executor cutters;

  /** Readers, by where they stopped: after one read, and after several. */
  private final Map<Place, Reader> seeks = places();

  private final Map<Place, Reader> streams = places();

  ReadAhead(ChunkCache cache, Executor cutters) {
    this.cache = cache;
    this.cutters = cutters;
  }

  /** Called before a read, so that one load covers it and what follows. */
  Reader before(Place place, OffsetTree spans, long end) {
    Reader reader = streams.containsKey(place) ? streams.remove(place) : seeks.remove(place);
    if (reader == null) {
      return new Reader();
    }
    reader.goOn(spans, place.offset(), end);
    return reader;
  }

  void after(Reader reader, Place next, int bytesRead) {
    (reader.consumed(bytesRead) ? streams : seeks).put(next, reader);
  }

  final class Reader {
    private long lead;
    private long pageBytes;

    /** Chunks up to this offset have been asked for, and they hold this many unread bytes. */
    private long frontier;

    private long bytesAhead;
    private boolean walking;

    private synchronized void goOn(OffsetTree spans, long offset, long end) {
      long share = cache.readAheadLimit() / 2 / (streams.size() + 1);
      lead = Math.max(1, Math.min(share, Math.max(FIRST_LEAD, Math.min(2 * lead, MAX_LEAD))));
      pageBytes = cache.pagesAheadLimit() / (streams.size() + 1);
      if (frontier <= offset) {
        frontier = offset;
        bytesAhead = 0;
      }
      if (!walking) {
        walk(spans, end, MAX_STEPS);
      }
    }

    /** Returns whether it has read more than once. */
    private synchronized boolean consumed(int bytes) {
      bytesAhead -= bytes;
      return lead > 0;
    }

    /** Keeps its lead. Each missing chunk starts a whole load. */
    private synchronized void walk(OffsetTree spans, long end, int steps) {
      walking = frontier < end && bytesAhead < lead && steps > 0;
      if (!walking) {
        return;
      }
      CompletableFuture<OffsetTree.Cover> cover = spans.cover(frontier);
      cover.whenCompleteAsync(
          // A failure is left for the reader to meet.
          (found, failure) -> walk(spans, end, failure == null && prefetch(found) ? steps - 1 : 0),
          cover.isDone() ? Runnable::run : cutters);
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

  private static Map<Place, Reader> places() {
    return Caffeine.newBuilder()
        .executor(Runnable::run)
        .maximumSize(16_384)
        .expireAfterWrite(Duration.ofSeconds(10))
        .<Place, Reader>build()
        .asMap();
  }
}
