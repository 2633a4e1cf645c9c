package dev.thaw.storage.replay.plan;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.record.ColumnBounds;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Caches what is inside each branch that a reader has opened. It is thread-safe. It never caches a
 * failure, and opens a branch again once its subtree has gone stale.
 */
final class SubtreeCache {
  static final int NODE_BYTES = 160;

  /** Names a branch by all that is in it, so that a commit leaves the other branches cached. */
  interface Key {}

  record Subtree(OffsetTree tree, long heapBytes, BooleanSupplier staleness) {
    static final Subtree EMPTY = new Subtree(new OffsetTree(List.of()), 0, () -> false);

    boolean isStale() {
      return staleness.getAsBoolean();
    }
  }

  private final AsyncCache<Key, Subtree> byKey;

  SubtreeCache(long maxBytes) {
    this.byKey =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(maxBytes)
            .<Key, Subtree>weigher(
                (key, subtree) -> (int) Math.min(subtree.heapBytes + NODE_BYTES, maxBytes / 2))
            // A subtree holds on to a FileIO, whose credentials may run out.
            .expireAfterWrite(Duration.ofMinutes(10))
            .buildAsync();
  }

  /** Makes a branch that {@link OffsetTree#cover} opens on first use. */
  OffsetNode branch(
      Key key, ColumnBounds offsets, long maxTimestamp, Supplier<CompletableFuture<Subtree>> load) {
    return new OffsetNode.Branch(offsets.min(), offsets.max(), maxTimestamp, () -> open(key, load));
  }

  void forgetStale() {
    byKey.asMap().values().removeIf(one -> isLoaded(one) && one.join().isStale());
  }

  private CompletableFuture<OffsetTree> open(Key key, Supplier<CompletableFuture<Subtree>> load) {
    CompletableFuture<Subtree> opened = byKey.get(key, (same, ignored) -> load.get());
    return opened
        .whenComplete(
            (found, failure) -> {
              // Caffeine drops a failure too, but perhaps only after its reader has tried again.
              if (failure != null) {
                byKey.asMap().remove(key, opened);
              }
            })
        .thenCompose(
            found -> {
              if (!found.isStale()) {
                return completedFuture(found.tree);
              }
              byKey.asMap().remove(key, opened);
              return open(key, load);
            });
  }

  private static boolean isLoaded(CompletableFuture<Subtree> subtree) {
    return subtree.isDone() && !subtree.isCompletedExceptionally();
  }
}
