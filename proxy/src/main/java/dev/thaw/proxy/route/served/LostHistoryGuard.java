package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * Checks the claims before a consumer is let past offsets that Kafka has lost: by an out-of-range
 * reply, by a hole that no table records, or by a ListOffsets. Its futures fail if a claimed table
 * may have those records, and the consumer then retries.
 */
public final class LostHistoryGuard {
  /**
   * After this long the cached claims are used, since hot records may be waiting in the same reply.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final ClaimCheck check;
  private final TopicDirectory directory;
  private final LeaderOffsets offsets;
  private volatile boolean isSlow;

  public LostHistoryGuard(ClaimCheck check, TopicDirectory directory, LeaderOffsets offsets) {
    this.check = check;
    this.directory = directory;
    this.offsets = offsets;
  }

  /**
   * Checks a topic that the config does not serve. Only one with a claim costs requests to Kafka.
   */
  public CompletableFuture<?> requireNoHistory(TopicPartition partition) {
    return refresh()
        .thenCompose(
            claims ->
                claims.of(partition.topic()).active().isEmpty()
                    ? CompletableFuture.allOf()
                    : directory
                        .freshIdentity(partition.topic())
                        .thenAcceptBoth(
                            offsets.fresh(partition),
                            (topic, bounds) ->
                                refuseIfMissing(
                                    topic, List.of(), partition.partition(), bounds.logStart()))
                        .orTimeout(PATIENCE.toMillis(), MILLISECONDS));
  }

  /** The topic's tables must have been loaded since its log started at {@code logStart}. */
  public CompletableFuture<?> requireNothingMissing(
      ServedTopic served, TopicIdentity topic, int partition, long logStart) {
    return logStart == 0
        ? CompletableFuture.allOf()
        : refresh().thenRun(() -> refuseIfMissing(topic, served.tables(), partition, logStart));
  }

  private void refuseIfMissing(
      TopicIdentity topic, List<TableBinding> tables, int partition, long logStart) {
    check
        .claims()
        .of(topic.topic())
        .requireNothingMissing(
            topic.topicId(), check.loaded(topic, tables), Map.of(partition, logStart));
  }

  /** A claim is written before each trim, so a refresh that begins now finds it. */
  private CompletableFuture<ClaimLog> refresh() {
    ClaimLog claims = check.claims();
    CompletableFuture<Boolean> read =
        claims
            .refresh()
            .thenApply(
                readable -> {
                  isSlow = false;
                  return readable;
                });
    return (isSlow
            ? completedFuture(claims)
            : read.copy().orTimeout(PATIENCE.toMillis(), MILLISECONDS))
        .handle(
            (done, failure) -> {
              if (failure != null && !read.isDone()) {
                isSlow = true;
              }
              if (!claims.isLoaded()) {
                throw new IllegalStateException(
                    "Thaw has yet to read topic %s, and cannot tell which topics have history"
                        .formatted(ClaimLog.TOPIC),
                    failure);
              }
              return claims;
            });
  }
}
