package dev.thaw.storage.replay;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.record.BatchStyle;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.plan.OffsetNode;
import dev.thaw.storage.replay.plan.OffsetTree;
import dev.thaw.storage.replay.settings.ReadOptions;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Calls {@link ChunkCache#prefetch} for readers that go on where they stopped, further ahead the
 * longer they do, so that the next reply is ready while a client works on this one. Only reads
 * drive it: it rests when a client stalls, and a lone seek costs nothing extra. It runs on workers.
 */
final class ReadAhead {
  private static final long FIRST_LEAD = 2 << 20;
  private static final long MAX_LEAD = 24 << 20;

  /** Several loads can use several cores, and each reuses the memory that was just read through. */
  private static final long MAX_LOAD = 4 << 20;

  private static final int MAX_STEPS = 64;

  record Position(UUID table, int partition, long offset, BatchStyle style) {}

  private final ChunkCache cache;
  private final Executor workers;

  /** The readers by where they stopped: those that have read once, and those that went on. */
  private final Map<Position, Reader> seeks = positions();

  private final Map<Position, Reader> streams = positions();

  ReadAhead(ChunkCache cache, Executor workers) {
    this.cache = cache;
    this.workers = workers;
  }

  /** Completes when the read may begin. One load then covers the read and what follows it. */
  CompletableFuture<Reader> before(
      Position position, OffsetTree tree, long end, ReadOptions options) {
    Reader streaming = streams.remove(position);
    Reader reader = streaming != null ? streaming : seeks.remove(position);
    return reader == null
        ? completedFuture(new Reader())
        : reader.goOn(new Course(tree, end, options), position.offset());
  }

  void after(Reader reader, Position start, long nextOffset, OffsetTree tree, BatchReader read) {
    reader.stop = read.unfinished().map(chunks -> new Stop(tree, chunks)).orElse(null);
    Position next = new Position(start.table, start.partition, nextOffset, start.style);
    (reader.consumed(read.bytesPassed()) ? streams : seeks).put(next, reader);
  }

  /** What a reader is reading, and how. */
  private record Course(OffsetTree tree, long end, ReadOptions options) {}

  /** The chunks that a read stopped inside. */
  private record Stop(OffsetTree tree, OffsetTree.Cover chunks) {}

  /** Its lock is never held while chunks are planned, since event loops take it. */
  final class Reader {
    private long lead;
    private long goal;
    private long pageBytes;

    /** Chunks up to this offset have been asked for, and they hold this many unread bytes. */
    private long frontier;

    private long bytesAhead;
    private boolean walking;
    private volatile @Nullable Stop stop;

    /**
     * A small fetch limit makes many reads of one chunk, and this spares them the search for it.
     */
    BatchReader resume(OffsetTree tree, BatchReader read) {
      Stop last = stop;
      if (last != null && last.tree.equals(tree)) {
        read.resume(last.chunks);
      }
      return read;
    }

    private synchronized CompletableFuture<Reader> goOn(Course course, long offset) {
      long allowed = cache.readAheadLimit() / 2 / (streams.size() + 1);
      lead = Math.max(1, Math.min(allowed, Math.max(FIRST_LEAD, Math.min(2 * lead, MAX_LEAD))));
      pageBytes = cache.pagesAheadLimit() / (streams.size() + 1);
      boolean hasCaughtUp = frontier <= offset;
      if (hasCaughtUp) {
        frontier = offset;
        bytesAhead = 0;
      }
      // The lead counts from the end of this read, and is at least the next one.
      long reply = Math.min(course.options.maxBytes(), allowed);
      goal = reply + Math.max(lead, reply);
      // A walk costs a change of threads, so it waits until there is a fair amount to ask for.
      long enough = Math.max(2 * reply, goal - Math.min(lead / 2, MAX_LOAD));
      if (walking || frontier >= course.end || bytesAhead >= Math.max(1, enough)) {
        return completedFuture(this);
      }
      walking = true;
      CompletableFuture<Reader> begun =
          completedFuture(course)
              .thenAcceptAsync(same -> walk(course, MAX_STEPS), workers)
              .handle((done, failure) -> this);
      return hasCaughtUp ? begun : completedFuture(this);
    }

    /** Returns whether this reader has read more than once. */
    private synchronized boolean consumed(long bytes) {
      bytesAhead -= bytes;
      return lead > 0;
    }

    /** Prefetches until it is {@code goal} bytes ahead. Each missing chunk starts a whole load. */
    private void walk(Course course, int steps) {
      long from;
      synchronized (this) {
        walking = frontier < course.end && bytesAhead < goal && steps > 0;
        if (!walking) {
          return;
        }
        from = frontier;
      }
      CompletableFuture<OffsetTree.Cover> cover = course.tree.cover(from);
      cover
          .thenApplyAsync(
              found -> prefetch(found.readWith(course.options)),
              cover.isDone() ? Runnable::run : workers)
          // A failure is left for the reader to meet.
          .whenComplete(
              (goesOn, failure) -> walk(course, failure == null && goesOn ? steps - 1 : 0));
    }

    private boolean prefetch(OffsetTree.Cover cover) {
      long loadBytes;
      long pages;
      synchronized (this) {
        loadBytes = Math.min(lead, MAX_LOAD);
        pages = pageBytes;
      }
      long end = cover.end();
      int count = cover.chunks().size();
      long passed = 0;
      for (OffsetNode.Chunk chunk : cover.chunks()) {
        if (!cache.prefetch(
            chunk.run(), chunk.index(), Math.max(1, loadBytes / count), pages / count)) {
          return false;
        }
        passed += chunk.last() < end ? chunk.run().bytes(chunk.index()) : 0;
      }
      synchronized (this) {
        bytesAhead += passed;
        frontier = Math.max(frontier, end);
      }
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
