package dev.thaw.proxy.cluster;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Asks leaders for log bounds, which an out-of-range reply leaves out.
 *
 * <p>The admin client sends a broker one request at a time, and a look-up takes three. So look-ups
 * wait for those that are under way, and then go out together, however many partitions they are.
 */
public final class LeaderOffsets {
  /** A leader that does not answer holds up the look-ups at other leaders no longer than this. */
  private static final Duration MAX_HOLD = Duration.ofMillis(100);

  private final Admin admin;
  private final Executor sender;
  private final Duration maxHold;

  /** Bounds that are in use are renewed before they expire, so that no replay waits for them. */
  private final AsyncLoadingCache<TopicPartition, LogBounds> recent =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(100_000)
          .refreshAfterWrite(Duration.ofMillis(750))
          .expireAfterWrite(Duration.ofSeconds(1))
          .buildAsync((partition, ignored) -> ask(partition));

  private Map<TopicPartition, CompletableFuture<LogBounds>> unsent = new HashMap<>();

  /** Completes, and never fails, when the next batch may go out. */
  private CompletableFuture<?> lastBatch = CompletableFuture.allOf();

  public LeaderOffsets(Admin admin, Executor sender) {
    this(admin, sender, MAX_HOLD);
  }

  LeaderOffsets(Admin admin, Executor sender, Duration maxHold) {
    this.admin = admin;
    this.sender = sender;
    this.maxHold = maxHold;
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

  /** Asks the leader what a ListOffsets for a time, or for the greatest timestamp, would. */
  public CompletableFuture<OffsetAndTimestamp> byTime(TopicPartition partition, long timestamp) {
    OffsetSpec spec =
        timestamp == ListOffsetsRequest.MAX_TIMESTAMP
            ? OffsetSpec.maxTimestamp()
            : OffsetSpec.forTimestamp(timestamp);
    return TopicDirectory.ask(
            list(Set.of(partition), spec, IsolationLevel.READ_COMMITTED).partitionResult(partition),
            "list the offsets of " + partition)
        .thenApply(
            found ->
                new OffsetAndTimestamp(found.offset(), found.timestamp(), OffsetCoverage.NO_EPOCH));
  }

  /** Returns recent bounds only if they are cached. */
  public Optional<LogBounds> known(TopicPartition partition) {
    return Optional.ofNullable(recent.synchronous().policy().getIfPresentQuietly(partition));
  }

  private synchronized CompletableFuture<LogBounds> ask(TopicPartition partition) {
    Map<TopicPartition, CompletableFuture<LogBounds>> batch = unsent;
    boolean isFirst = batch.isEmpty();
    CompletableFuture<LogBounds> bounds =
        batch.computeIfAbsent(partition, key -> new CompletableFuture<>());
    if (isFirst) {
      lastBatch =
          lastBatch
              .thenApplyAsync(answered -> batch, sender)
              .whenComplete((same, stopping) -> beginBatch())
              .thenAccept(this::send)
              .exceptionally(
                  stopping -> {
                    // Callers hold buffers, which they give back when the answer fails.
                    batch.values().forEach(answer -> answer.completeExceptionally(stopping));
                    return null;
                  })
              .thenCompose(sent -> answeredOrLate(batch.values()));
    }
    return bounds;
  }

  private synchronized void beginBatch() {
    unsent = new HashMap<>();
  }

  private CompletableFuture<Boolean> answeredOrLate(
      Collection<CompletableFuture<LogBounds>> answers) {
    return CompletableFuture.allOf(answers.toArray(CompletableFuture<?>[]::new))
        .handle((done, failure) -> true)
        .completeOnTimeout(false, maxHold.toNanos(), NANOSECONDS);
  }

  private void send(Map<TopicPartition, CompletableFuture<LogBounds>> batch) {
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
