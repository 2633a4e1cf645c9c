package dev.thaw.storage.replay.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongFunction;

/**
 * Pages that were fetched further ahead than they are decoded. They are a fraction of the size of
 * their batches, so even many readers at once can make few, large requests.
 */
final class PrefetchedPages implements AutoCloseable {
  private static final long MAX_REQUEST = 8 << 20;

  /** The pages of a run's chunks in [from, to). They count until the last user lets go. */
  final class Lease {
    final int to;
    final CompletableFuture<SortedRun.Pages> pages;
    private final long since = System.nanoTime();
    private final SortedRun.Key run;
    private final int from;
    private final long bytes;
    private final CompletableFuture<MemoryBudget.Reservation> memory = new CompletableFuture<>();

    /** The shelf is the first. */
    private int users = 1;

    private Lease(SortedRun run, int from, int to, long bytes) {
      this.run = run.key();
      this.from = from;
      this.to = to;
      this.bytes = bytes;
      this.pages = completedFuture(run).thenApplyAsync(this::fetch, loaders);
    }

    private SortedRun.Pages fetch(SortedRun source) {
      memory.complete(reserve.apply(bytes));
      return source.fetch(from, to);
    }

    /** {@code usedUp} if no later load has a use for it. */
    void release(boolean usedUp) {
      synchronized (PrefetchedPages.this) {
        if (usedUp && shelf.remove(run, this)) {
          users--;
        }
        if (--users == 0) {
          pages.thenAccept(SortedRun.Pages::recycle);
          free();
        }
      }
    }

    private void free() {
      if (live.remove(this)) {
        held -= bytes;
        memory.thenAccept(MemoryBudget.Reservation::close);
      }
    }
  }

  private final long limit;
  private final LongFunction<MemoryBudget.Reservation> reserve;
  private final Executor loaders;

  /** By run, the oldest first. */
  private final Map<SortedRun.Key, Lease> shelf = new LinkedHashMap<>();

  private final Set<Lease> live = new HashSet<>();
  private long held;

  PrefetchedPages(long limit, LongFunction<MemoryBudget.Reservation> reserve, Executor loaders) {
    this.limit = limit;
    this.reserve = reserve;
    this.loaders = loaders;
  }

  long limit() {
    return limit;
  }

  /** Where a load from that chunk should end at the latest. */
  synchronized int end(SortedRun run, int chunk) {
    Lease lease = shelf.get(run.key());
    return lease != null && lease.from <= chunk && chunk < lease.to ? lease.to : run.chunks();
  }

  /**
   * The pages of the chunks in [from, to), if they are here or on their way. If not, it starts to
   * fetch them with as many later ones as fit in {@code bytes}, and returns nothing if none does.
   * The caller releases them.
   */
  synchronized Optional<Lease> lease(SortedRun run, int from, int to, long bytes) {
    Lease known = shelf.get(run.key());
    if (known != null && known.from <= from && to <= known.to) {
      known.users++;
      return Optional.of(known);
    }
    long room = Math.min(Math.min(bytes, MAX_REQUEST), limit - held);
    int end = room > 0 ? run.chunks() : to;
    while (end > to && run.pageBytes(from, end) > room) {
      end = to + (end - to) / 2;
    }
    long size = end > to ? run.pageBytes(from, end) : 0;
    if (size == 0) {
      return Optional.empty();
    }
    Lease lease = new Lease(run, from, end, size);
    live.add(lease);
    held += lease.bytes;
    lease.users++;
    Optional.ofNullable(shelf.remove(run.key())).ifPresent(earlier -> earlier.release(false));
    shelf.put(run.key(), lease);
    return Optional.of(lease);
  }

  /** Takes off the shelf what has lain there that long. Returns whether there was any. */
  synchronized boolean dropOlderThan(Duration age) {
    long now = System.nanoTime();
    List<Lease> old =
        shelf.values().stream().takeWhile(lease -> now - lease.since >= age.toNanos()).toList();
    for (Lease lease : old) {
      shelf.remove(lease.run);
      lease.release(false);
    }
    return !old.isEmpty();
  }

  /** A load that was still queued will never let go of its pages. */
  @Override
  public synchronized void close() {
    shelf.clear();
    List.copyOf(live).forEach(Lease::free);
  }
}
