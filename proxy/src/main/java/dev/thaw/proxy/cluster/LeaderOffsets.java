package dev.thaw.proxy.cluster;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.kafka.AdminFutures;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** Asks leaders for log bounds, which an out-of-range reply leaves out. */
public final class LeaderOffsets {
  private final Admin admin;
  private final Executor sender;

  /** Bounds that are in use are renewed before they expire, so that no replay waits for them. */
  private final AsyncLoadingCache<TopicPartition, LogBounds> recent =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(100_000)
          .refreshAfterWrite(Duration.ofMillis(750))
          .expireAfterWrite(Duration.ofSeconds(1))
          .buildAsync((partition, ignored) -> ask(partition));

  private Map<TopicPartition, CompletableFuture<LogBounds>> unsent = new HashMap<>();

  /** The lookups that pile up while {@code sender} is busy go out as one request to each leader. */
  public LeaderOffsets(Admin admin, Executor sender) {
    this.admin = admin;
    this.sender = sender;
  }

  /** Returns bounds that are about a second old at most. */
  public CompletableFuture<LogBounds> recent(TopicPartition partition) {
    return recent.get(partition);
  }

  /** Returns bounds that the leader is asked for after this call. */
  public CompletableFuture<LogBounds> fresh(TopicPartition partition) {
    CompletableFuture<LogBounds> bounds = ask(partition);
    recent.put(partition, bounds);
    return bounds;
  }

  /** Returns recent bounds only if they are cached. */
  public Optional<LogBounds> known(TopicPartition partition) {
    return Optional.ofNullable(recent.synchronous().policy().getIfPresentQuietly(partition));
  }

  private synchronized CompletableFuture<LogBounds> ask(TopicPartition partition) {
    if (unsent.isEmpty()) {
      try {
        sender.execute(this::send);
      } catch (RejectedExecutionException stopping) {
        // Callers hold buffers, which they give back when the answer fails.
        return CompletableFuture.failedFuture(stopping);
      }
    }
    return unsent.computeIfAbsent(partition, key -> new CompletableFuture<>());
  }

  private void send() {
    Map<TopicPartition, CompletableFuture<LogBounds>> batch;
    synchronized (this) {
      batch = unsent;
      unsent = new HashMap<>();
    }
    ListOffsetsResult starts =
        list(batch.keySet(), OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    ListOffsetsResult stable =
        list(batch.keySet(), OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
    ListOffsetsResult ends =
        list(batch.keySet(), OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    batch.forEach(
        (partition, result) -> {
          CompletableFuture<Long> start = offset(starts, partition);
          CompletableFuture<Long> lastStable = offset(stable, partition);
          CompletableFuture<Long> end = offset(ends, partition);
          CompletableFuture.allOf(start, lastStable, end)
              .whenComplete(
                  (done, failure) -> {
                    if (failure == null) {
                      // The three answers come in any order, and all three only rise.
                      long settled = Math.max(start.join(), lastStable.join());
                      result.complete(
                          new LogBounds(start.join(), settled, Math.max(settled, end.join())));
                    } else {
                      result.completeExceptionally(
                          new IllegalStateException(
                              "Thaw's own connection cannot list the offsets of " + partition,
                              failure));
                    }
                  });
        });
  }

  private ListOffsetsResult list(
      Set<TopicPartition> partitions, OffsetSpec spec, IsolationLevel isolation) {
    return admin.listOffsets(
        partitions.stream().collect(Collectors.toMap(partition -> partition, partition -> spec)),
        new ListOffsetsOptions(isolation));
  }

  private static CompletableFuture<Long> offset(
      ListOffsetsResult result, TopicPartition partition) {
    return AdminFutures.completable(result.partitionResult(partition))
        .thenApply(ListOffsetsResult.ListOffsetsResultInfo::offset);
  }
}
