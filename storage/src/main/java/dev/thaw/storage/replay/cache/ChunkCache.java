package dev.thaw.storage.replay.cache;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.buffer.ByteBuf;
import io.netty.util.ReferenceCountUtil;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Caches chunks as finished batches. On a miss, {@link #acquire} has a loader thread call {@link
 * SortedRun#fetch} and then {@link SortedRun.Pages#decode}. All readers of a chunk share one load.
 *
 * <p>It is thread-safe, and only {@link #reserve} blocks. A chunk counts as unread until a reader
 * has reached its end, and only then joins the LRU cache. A fast reader therefore cannot push out
 * what was read ahead for a slow one.
 */
public final class ChunkCache implements AutoCloseable {
  /** After this long, the reader of an unread chunk is taken to be gone. */
  private static final Duration MAX_UNREAD = Duration.ofSeconds(15);

  private record Key(SortedRun.Key run, int chunk) {}

  /** A chunk that is loading, or loaded and not read through. */
  private static final class Unread {
    final long since = System.nanoTime();
    final long estimate;
    final List<CompletableFuture<ByteBuf>> waiters = new ArrayList<>();
    @Nullable ByteBuf batches;

    Unread(long estimate) {
      this.estimate = estimate;
    }
  }

  private final MemoryBudget budget;
  private final Executor loaders;
  private final Function<SortedRun, Executor> aheadDecoders;
  private final PrefetchedPages prefetched;
  private final ReadAheadYield yielding;

  // Both are used under this object's lock, so no buffer is freed between lookup and retain.
  private final Map<Key, Unread> unread = new LinkedHashMap<>();
  private final LruBuffers<Key> cached;
  private long unreadBytes;
  private long hits;
  private long misses;
  private boolean closed;

  /** {@code loaders} fetch, and decode for a waiting reader. The others decode read-ahead. */
  public ChunkCache(
      MemoryBudget budget, Executor loaders, Function<SortedRun, Executor> aheadDecoders) {
    this(budget, loaders, aheadDecoders, new ReadAheadYield());
  }

  ChunkCache(
      MemoryBudget budget,
      Executor loaders,
      Function<SortedRun, Executor> aheadDecoders,
      ReadAheadYield yielding) {
    this.yielding = yielding;
    this.aheadDecoders = aheadDecoders;
    this.budget = budget;
    this.loaders = loaders;
    this.prefetched = new PrefetchedPages(budget.limit() / 3, this::reserve, loaders);
    this.cached = new LruBuffers<>(budget.limit() / 2);
  }

  /** How much may be read ahead, for all readers together. */
  public long readAheadLimit() {
    return budget.limit() / 4;
  }

  /** How many bytes of pages may be fetched ahead of their decoding. */
  public long pagesAheadLimit() {
    return prefetched.limit();
  }

  /** Whether {@link #acquire} would complete at once. */
  public synchronized boolean isLoaded(SortedRun run, int chunk) {
    Key key = new Key(run.key(), chunk);
    Unread entry = unread.get(key);
    return entry != null ? entry.batches != null : cached.has(key);
  }

  /**
   * Completes with the chunk's batches, which the caller releases. A miss keeps up to {@code
   * pageBytes} of pages for later loads.
   */
  public CompletableFuture<ByteBuf> acquire(SortedRun run, int chunk, long pageBytes) {
    Key key = new Key(run.key(), chunk);
    CompletableFuture<ByteBuf> result = new CompletableFuture<>();
    Optional<PrefetchedPages.Lease> lease;
    synchronized (this) {
      Unread entry = unread.get(key);
      ByteBuf batches = entry != null ? entry.batches : cached.get(key);
      if (batches != null) {
        hits++;
        return completedFuture(batches.retain());
      }
      misses++;
      if (entry != null) {
        entry.waiters.add(result);
        yielding.readerWaits();
        return result;
      }
      lease = pages(run, chunk, chunk + 1, pageBytes);
      // This comes last, because only a load that has started removes the entry again.
      admit(run, chunk).waiters.add(result);
    }
    startLoad(run, chunk, chunk + 1, lease);
    return result;
  }

  /**
   * If the chunk is missing, loads it with up to {@code bytes} of those after it, in one go, and
   * keeps up to {@code pageBytes} of pages for later loads. Returns false if it stays missing for
   * lack of room.
   */
  public boolean prefetch(SortedRun run, int chunk, long bytes, long pageBytes) {
    int to = chunk;
    Optional<PrefetchedPages.Lease> lease;
    synchronized (this) {
      if (!isMissing(new Key(run.key(), chunk))) {
        return true;
      }
      demoteAbandoned();
      long room = Math.min(bytes, readAheadLimit() - unreadBytes);
      if (room <= 0) {
        return false;
      }
      int end = prefetched.end(run, chunk);
      while (room > 0 && to < end && isMissing(new Key(run.key(), to))) {
        room -= run.bytes(to++);
      }
      lease = pages(run, chunk, to, pageBytes);
      IntStream.range(chunk, to).forEach(index -> admit(run, index));
    }
    startLoad(run, chunk, to, lease);
    return true;
  }

  public synchronized long hits() {
    return hits;
  }

  public synchronized long misses() {
    return misses;
  }

  /** Says that a reader has reached the end of a chunk. */
  public synchronized void markFullyRead(SortedRun run, int chunk) {
    moveToLru(new Key(run.key(), chunk));
  }

  /**
   * Blocks until the budget has room, making it at the cache's expense. It waits a moment for other
   * loads to end before it evicts what has not been read.
   */
  public MemoryBudget.Reservation reserve(long bytes) {
    long began = System.nanoTime();
    return budget.reserve(
        bytes,
        () ->
            dropSpare()
                || ((!budget.hasReservations()
                        || System.nanoTime() - began > MemoryBudget.SHORT_WAIT.toNanos())
                    && dropNeeded()));
  }

  @Override
  public synchronized void close() {
    closed = true;
    List.copyOf(unread.keySet()).forEach(this::moveToLru);
    cached.clear();
    prefetched.close();
  }

  private boolean isMissing(Key key) {
    return !unread.containsKey(key) && !cached.has(key);
  }

  private Optional<PrefetchedPages.Lease> pages(SortedRun run, int from, int to, long maxBytes) {
    prefetched.dropOlderThan(MAX_UNREAD);
    boolean moreToCome = !closed && to < run.chunks() && isMissing(new Key(run.key(), to));
    return prefetched.lease(run, from, to, moreToCome ? maxBytes : 0);
  }

  private Unread admit(SortedRun run, int chunk) {
    Unread entry = new Unread(run.bytes(chunk));
    unread.put(new Key(run.key(), chunk), entry);
    unreadBytes += entry.estimate;
    return entry;
  }

  private Unread remove(Key key) {
    Unread entry = requireNonNull(unread.remove(key));
    unreadBytes -= entry.estimate;
    return entry;
  }

  private void startLoad(SortedRun run, int from, int to, Optional<PrefetchedPages.Lease> lease) {
    AtomicInteger next = new AtomicInteger(from);
    // Composing also turns a full queue into a failure that reaches the waiters.
    lease
        .map(found -> found.pages.thenApply(Optional::of))
        .orElse(completedFuture(Optional.empty()))
        .thenComposeAsync(pages -> load(run, pages, next, to), loaders)
        .whenComplete(
            (done, failure) -> {
              lease.ifPresent(found -> found.release(failure != null || found.to == to));
              for (int chunk = next.get(); failure != null && chunk < to; chunk++) {
                fail(new Key(run.key(), chunk), failure);
              }
            });
  }

  /** Moves {@code next} past each chunk that it publishes. */
  private CompletableFuture<Void> load(
      SortedRun run, Optional<SortedRun.Pages> fetched, AtomicInteger next, int to) {
    int from = next.get();
    long results = IntStream.range(from, to).mapToLong(run::bytes).sum();
    long pages = fetched.isPresent() ? 0 : run.pageBytes(from, to);
    long working = run.workingBytes(from, to);
    boolean ahead = to - from > 1;
    // Many loads wait in the decoders' queue, and only the few being decoded need working memory.
    MemoryBudget.Reservation memory = reserve(pages + results + (ahead ? 0 : working));
    Runnable giveWay = ahead ? yielding::giveWay : () -> {};
    Consumer<ByteBuffer> sink =
        bytes -> {
          ByteBuf batches = memory.copyOf(bytes);
          publish(new Key(run.key(), next.getAndIncrement()), batches);
          giveWay.run();
        };
    return completedFuture(fetched)
        .thenApply(found -> found.orElseGet(() -> run.fetch(from, to)))
        .thenAcceptAsync(
            source -> {
              giveWay.run();
              try (MemoryBudget.Reservation scratch = budget.overdraw(ahead ? working : 0)) {
                source.decode(from, to, sink);
              }
              if (fetched.isEmpty()) {
                source.recycle();
              }
            },
            ahead ? aheadDecoders.apply(run) : Runnable::run)
        .whenComplete((done, failure) -> memory.close());
  }

  private void publish(Key key, ByteBuf batches) {
    List<CompletableFuture<ByteBuf>> waiters;
    synchronized (this) {
      Unread entry = requireNonNull(unread.get(key));
      entry.batches = batches;
      waiters = List.copyOf(entry.waiters);
      entry.waiters.clear();
      waiters.forEach(waiter -> batches.retain());
      if (closed) {
        remove(key);
        batches.release();
      }
    }
    waiters.forEach(waiter -> waiter.complete(batches));
  }

  /** A failure is not cached: the next reader tries again. */
  private void fail(Key key, Throwable failure) {
    Unread entry;
    synchronized (this) {
      entry = remove(key);
    }
    entry.waiters.forEach(waiter -> waiter.completeExceptionally(failure));
  }

  private void moveToLru(Key key) {
    Unread entry = unread.get(key);
    if (entry != null && entry.batches != null) {
      cached.put(key, entry.batches);
      remove(key);
    }
  }

  private void demoteAbandoned() {
    long now = System.nanoTime();
    unread.entrySet().stream()
        .takeWhile(entry -> now - entry.getValue().since > MAX_UNREAD.toNanos())
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::moveToLru);
  }

  private synchronized boolean dropSpare() {
    demoteAbandoned();
    return prefetched.dropOlderThan(MAX_UNREAD) || cached.dropOldest();
  }

  /** Drops something that a reader will probably ask for. */
  private synchronized boolean dropNeeded() {
    Optional<Key> oldest =
        unread.entrySet().stream()
            .filter(entry -> entry.getValue().batches != null)
            .map(Map.Entry::getKey)
            .findFirst();
    oldest.ifPresent(key -> ReferenceCountUtil.release(remove(key).batches));
    return oldest.isPresent() || prefetched.dropOlderThan(Duration.ZERO);
  }
}
