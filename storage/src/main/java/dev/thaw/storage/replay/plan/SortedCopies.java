package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.replay.plan.SpillFolder.SpillFile;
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
import java.util.function.Predicate;

/**
 * Makes and keeps a {@link SortedCopy} of each split that the tuned reader cannot read in place. A
 * split is read once, on a sorter thread, through its {@link RecordSource}. Its blocks stay in
 * memory while there is room, or else go to the {@link SpillFolder}. When both are full, the least
 * recently used copy is dropped. This object's lock guards all the accounting.
 */
public final class SortedCopies implements AutoCloseable {
  /** How many splits are sorted at a time. Each takes a quarter of the budget at most. */
  public static final int THREADS = 2;

  private static final long MAX_SORT_BYTES = 32 << 20;

  /** The heap that describes one copy, even an empty one. */
  private static final int COPY_BYTES = 512;

  /** Names a request for copies. A mix-up can only fail another request for a moment. */
  private record Request(FileSplit.Key first, int count) {}

  private final MemoryBudget budget;
  private final ChunkCache cache;
  private final Executor sorters;
  private final SpillFolder spill;

  /** The least recently used comes first. */
  private final Map<FileSplit.Key, CompletableFuture<SortedCopy>> copies =
      new LinkedHashMap<>(16, 0.75f, true);

  /** Requests that did not fit. A retry would read them again, and drop every other copy. */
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

  /** Sorts a few splits at a time, so that other readers get sorters in between. */
  CompletableFuture<List<SortedCopy>> of(List<FileSplit> splits) {
    Request name = new Request(splits.get(0).key(), splits.size());
    Throwable known = tooLarge.getIfPresent(name);
    if (known != null) {
      return failedFuture(known);
    }
    // Existing copies are marked as used, or making the others could drop them.
    synchronized (this) {
      splits.forEach(split -> copies.computeIfPresent(split.key(), (key, copy) -> copy));
    }
    List<CompletableFuture<SortedCopy>> made = new ArrayList<>();
    for (FileSplit split : splits) {
      made.add(
          made.size() < THREADS
              ? of(split)
              : made.get(made.size() - THREADS)
                  .thenCompose(
                      earlier -> {
                        requireKept(made.get(0).getNow(earlier));
                        return of(split);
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

  /** Drops every copy in an old spill file. The file keeps dropped bytes until it is deleted. */
  synchronized void dropSpilled(Duration age) {
    Set<SpillFile> old = spill.retire(age);
    if (!old.isEmpty()) {
      dropOldest(
          Integer.MAX_VALUE, copy -> !copy.isCompletedExceptionally() && copy.join().liesIn(old));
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

  /** Charges a block to memory, or else gives it a place on disk. It drops old copies for room. */
  synchronized Optional<SpillFolder.Place> place(int bytes) {
    Optional<SpillFolder.Place> place = Optional.empty();
    while (!(hasIndexRoom() && (fitsMemory(bytes) || spill.hasRoom(bytes)))) {
      if (!dropOldest(1, any -> true)) {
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

  private synchronized CompletableFuture<SortedCopy> of(FileSplit split) {
    CompletableFuture<SortedCopy> copy = copies.get(split.key());
    if (copy == null || copy.isCompletedExceptionally()) {
      if (!hasIndexRoom()) {
        dropOldest(1, any -> true);
      }
      copy =
          completedFuture(split)
              .thenApplyAsync(same -> split.key().namingFileOnFailure(() -> make(split)), sorters);
      copies.put(split.key(), copy);
    }
    return copy;
  }

  private SortedCopy make(FileSplit split) {
    long sortBytes = Math.min(MAX_SORT_BYTES, budget.limit() / 8);
    SortedCopy copy = new SortedCopy(this);
    // The generic reader holds about as much again as the sort buffer.
    try (MemoryBudget.Reservation memory = cache.reserve(2 * sortBytes)) {
      copy.fill(split.reader(), sortBytes);
      return copy;
    } catch (Throwable e) {
      drop(copy);
      throw e;
    }
  }

  private boolean fitsMemory(int bytes) {
    return recordBytes + bytes <= budget.limit() / 16;
  }

  private boolean hasIndexRoom() {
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

  /** Drops up to {@code count} finished copies, the oldest first. Returns whether there was any. */
  private boolean dropOldest(int count, Predicate<CompletableFuture<SortedCopy>> wanted) {
    int left = count;
    Iterator<CompletableFuture<SortedCopy>> oldest = copies.values().iterator();
    while (left > 0 && oldest.hasNext()) {
      CompletableFuture<SortedCopy> copy = oldest.next();
      if (copy.isDone() && wanted.test(copy)) {
        oldest.remove();
        copy.thenAccept(this::drop);
        left--;
      }
    }
    return left < count;
  }

  private synchronized void drop(SortedCopy copy) {
    List<SortedBlock> freed = copy.drop();
    dropped.set(true);
    for (SortedBlock block : freed) {
      SpillFile file = block.file();
      int held = file == null ? block.size() : 0;
      if (file != null) {
        spill.free(file);
      }
      blocks--;
      recordBytes -= held;
      budget.release((long) held + SortedBlock.HEAP_BYTES);
    }
  }
}
