package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Sorted copies of the parts that the tuned reader cannot take as they stand. Each is read once,
 * and kept in memory while there is room, or else in the spill folder.
 */
public final class SortedCopies implements AutoCloseable {
  /** How many parts are sorted at a time. Each takes a quarter of the budget at most. */
  public static final int LANES = 2;

  private static final long MAX_SORT_BYTES = 32 << 20;

  /** What it takes to know of a copy, even an empty one. */
  private static final int COPY_BYTES = 512;

  /** Names a request for copies. A mix-up can only fail another request for a moment. */
  private record Request(FileRowsKey first, int count) {}

  private final MemoryBudget budget;
  private final ChunkCache cache;
  private final Executor sorters;
  private final SpillFolder spill;

  /** Least recently used first. */
  private final Map<FileRowsKey, CompletableFuture<SortedCopy>> copies =
      new LinkedHashMap<>(16, 0.75f, true);

  /** Each new try would read them again, and drop every other copy on the way. */
  private final Cache<Request, Throwable> tooLarge =
      Caffeine.newBuilder().maximumSize(1024).expireAfterWrite(Duration.ofSeconds(30)).build();

  private final AtomicBoolean dropped = new AtomicBoolean();
  private long recordBytes;
  private long blocks;

  public SortedCopies(
      MemoryBudget budget, ChunkCache cache, Executor sorters, Path spillFolder, long spillLimit) {
    this.budget = budget;
    this.cache = cache;
    this.sorters = sorters;
    this.spill = new SpillFolder(spillFolder, spillLimit);
  }

  /** Asks for a few at a time, so that other readers get their turns in between. */
  CompletableFuture<List<SortedCopy>> of(List<UnsortedRows> parts) {
    Request name = new Request(parts.get(0).key(), parts.size());
    Throwable known = tooLarge.getIfPresent(name);
    if (known != null) {
      return failedFuture(known);
    }
    // Marks those that exist as used, or making the others could drop them.
    synchronized (this) {
      parts.forEach(part -> copies.computeIfPresent(part.key(), (key, copy) -> copy));
    }
    List<CompletableFuture<SortedCopy>> made = new ArrayList<>();
    for (UnsortedRows part : parts) {
      made.add(
          made.size() < LANES
              ? of(part)
              : made.get(made.size() - LANES)
                  .thenCompose(
                      earlier -> {
                        requireKept(made.get(0).getNow(earlier));
                        return of(part);
                      }));
    }
    return CompletableFuture.allOf(made.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            done -> made.stream().map(CompletableFuture::join).map(this::requireKept).toList())
        .whenComplete(
            (sorted, failure) -> {
              if (failure != null && ErrorCauses.isA(OutOfRoom.class, failure)) {
                tooLarge.put(name, failure);
              }
            });
  }

  /**
   * A spill file keeps the bytes of dropped copies too, so it goes only with all that are in it.
   */
  synchronized void dropSpilled(Duration age) {
    Set<SpillFolder.Segment> old = spill.retire(age);
    if (old.isEmpty()) {
      return;
    }
    for (Iterator<CompletableFuture<SortedCopy>> all = copies.values().iterator();
        all.hasNext(); ) {
      CompletableFuture<SortedCopy> copy = all.next();
      if (copy.isDone() && !copy.isCompletedExceptionally() && copy.join().liesIn(old)) {
        all.remove();
        drop(copy.join());
      }
    }
  }

  boolean hasDroppedSinceAsked() {
    return dropped.getAndSet(false);
  }

  @Override
  public synchronized void close() {
    List.copyOf(copies.values()).forEach(copy -> copy.thenAccept(this::drop));
    copies.clear();
  }

  /**
   * Counts a block against memory, or else finds its place on disk, dropping older copies for room.
   */
  synchronized Optional<SpillFolder.Place> place(int bytes) {
    Optional<SpillFolder.Place> place = Optional.empty();
    while (!(isIndexWithinShare() && (fitsMemory(bytes) || spill.hasRoom(bytes)))) {
      if (!dropOldest()) {
        throw new OutOfRoom(spill.limit());
      }
    }
    if (fitsMemory(bytes)) {
      recordBytes += bytes;
      budget.charge(bytes);
    } else {
      place = Optional.of(spill.allot(bytes));
    }
    blocks++;
    budget.charge(SortedBlock.HEAP_BYTES);
    return place;
  }

  private synchronized CompletableFuture<SortedCopy> of(UnsortedRows part) {
    CompletableFuture<SortedCopy> copy = copies.get(part.key());
    if (copy == null || copy.isCompletedExceptionally()) {
      if (!isIndexWithinShare()) {
        dropOldest();
      }
      copy =
          completedFuture(part)
              .thenApplyAsync(same -> part.key().reading(() -> make(part)), sorters);
      copies.put(part.key(), copy);
    }
    return copy;
  }

  private SortedCopy make(UnsortedRows part) {
    long sortBytes = Math.min(MAX_SORT_BYTES, budget.limit() / 8);
    SortedCopy copy = new SortedCopy(this);
    boolean filled = false;
    // As much again for what Iceberg's reader holds.
    try (MemoryBudget.Reservation memory = cache.reserve(2 * sortBytes)) {
      copy.fill(part.rows(), sortBytes);
      filled = true;
      return copy;
    } finally {
      if (!filled) {
        drop(copy);
      }
    }
  }

  private boolean fitsMemory(int bytes) {
    return recordBytes + bytes <= budget.limit() / 16;
  }

  private boolean isIndexWithinShare() {
    return blocks * SortedBlock.HEAP_BYTES + (long) copies.size() * COPY_BYTES < budget.limit() / 6;
  }

  private SortedCopy requireKept(SortedCopy copy) {
    if (copy.isDropped()) {
      throw new OutOfRoom(spill.limit());
    }
    return copy;
  }

  private static final class OutOfRoom extends RuntimeException {
    OutOfRoom(long limit) {
      super(
          "the records of the files that overlap here need more than the %d MiB that replay.spill-limit allows, or more than replay.memory can keep track of. Raise them, or rewrite the table sorted by offset, in smaller row groups"
              .formatted(limit >> 20));
    }
  }

  private boolean dropOldest() {
    for (Iterator<CompletableFuture<SortedCopy>> oldest = copies.values().iterator();
        oldest.hasNext(); ) {
      CompletableFuture<SortedCopy> copy = oldest.next();
      if (copy.isDone()) {
        oldest.remove();
        copy.thenAccept(this::drop);
        return true;
      }
    }
    return false;
  }

  private synchronized void drop(SortedCopy copy) {
    List<SortedBlock> freed = copy.drop();
    dropped.set(true);
    for (SortedBlock block : freed) {
      SpillFolder.Segment segment = block.segment();
      int held = segment == null ? block.size() : 0;
      if (segment != null) {
        spill.free(segment);
      }
      blocks--;
      recordBytes -= held;
      budget.release((long) held + SortedBlock.HEAP_BYTES);
    }
  }
}
