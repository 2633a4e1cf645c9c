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

  /** The pages of a run's chunks in [from, to). They count until the last user releases them. */
  final class Lease {
    final int to;
    final CompletableFuture<SortedRun.Pages> pages;
    private long lastUsed = System.nanoTime();
    private final SortedRun.Key run;
    private final int from;
    private final long bytes;
    private final CompletableFuture<MemoryBudget.Reservation> memory = new CompletableFuture<>();

    /** The entry in {@code byRun} counts as a user. */
    private int users = 1;

    private Lease(SortedRun run, int from, int to, long bytes) {
      this.run = run.key();
      this.from = from;
      this.to = to;
      this.bytes = bytes;
      this.pages = completedFuture(run).thenApplyAsync(this::fetch, loaders);
    }

    private SortedRun.Pages fetch(SortedRun source) {
      MemoryBudget.Reservation reserved = reserve.apply(bytes);
      reserved.endWork();
      memory.complete(reserved);
      return source.fetch(from, to);
    }

    /** {@code usedUp} says that no later load needs these pages. */
    void release(boolean usedUp) {
      synchronized (PrefetchedPages.this) {
        if (usedUp && byRun.remove(run, this)) {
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

  /** Each run's latest lease, the least recently used first. */
  private final Map<SortedRun.Key, Lease> byRun = new LinkedHashMap<>();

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

  /** Returns where a load from that chunk should end at the latest. */
  synchronized int end(SortedRun run, int chunk) {
    Lease lease = byRun.get(run.key());
    return lease != null && lease.from <= chunk && chunk < lease.to ? lease.to : run.chunks();
  }

  /**
   * Leases the pages of the chunks in [from, to), if they are here or on their way. If not, it
   * fetches them with as many later chunks as fit in {@code bytes}, or returns nothing if no later
   * chunk fits. The caller releases the lease.
   */
  synchronized Optional<Lease> lease(SortedRun run, int from, int to, long bytes) {
    Lease known = byRun.get(run.key());
    if (known != null && known.from <= from && to <= known.to) {
      known.users++;
      known.lastUsed = System.nanoTime();
      byRun.remove(known.run);
      byRun.put(known.run, known);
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
    Optional.ofNullable(byRun.remove(run.key())).ifPresent(earlier -> earlier.release(false));
    byRun.put(run.key(), lease);
    return Optional.of(lease);
  }

  /** Drops the pages that have not been used for that long. Returns whether there were any. */
  synchronized boolean dropOlderThan(Duration age) {
    long now = System.nanoTime();
    List<Lease> old =
        byRun.values().stream().takeWhile(lease -> now - lease.lastUsed >= age.toNanos()).toList();
    for (Lease lease : old) {
      byRun.remove(lease.run);
      lease.release(false);
    }
    return !old.isEmpty();
  }

  /** Frees every lease, because a load that is still queued will never release its own. */
  @Override
  public synchronized void close() {
    byRun.clear();
    List.copyOf(live).forEach(Lease::free);
  }
}
