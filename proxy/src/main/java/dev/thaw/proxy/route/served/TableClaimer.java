package dev.thaw.proxy.route.served;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.safety.claims.ConfiguredTables;
import dev.thaw.storage.safety.claims.HistoryClaim;
import dev.thaw.storage.safety.claims.TopicClaims;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;

/**
 * Writes a claim for each table when the proxy first sees it. Another writer's table does not say
 * which topic it holds, so it is served only for the topic id in its claim.
 */
public final class TableClaimer implements AutoCloseable {
  private static final int THREADS = 4;
  private static final Duration RETRY_AFTER = Duration.ofMinutes(1);

  private record Binding(UUID table, Uuid topicId) {}

  private final ThrottledLog log = new ThrottledLog(TableClaimer.class);
  private final ScheduledThreadPoolExecutor threads =
      new ScheduledThreadPoolExecutor(THREADS, new DaemonThreads("thaw-claim"));
  private final Function<String, Optional<ServedTopic>> served;
  private final ClaimCheck check;
  private final TopicDirectory directory;
  private final boolean mayWrite;
  private final TopicTaskQueue queue = new TopicTaskQueue(threads);
  private final Set<String> retrying = ConcurrentHashMap.newKeySet();
  private final Cache<Binding, Boolean> admitted =
      Caffeine.newBuilder().maximumSize(200_000).build();

  /** Unless {@code mayWrite}, it checks the tables against the claims, and adds none. */
  public TableClaimer(
      Function<String, Optional<ServedTopic>> served,
      ClaimCheck check,
      TopicDirectory directory,
      boolean mayWrite) {
    this.mayWrite = mayWrite;
    this.served = served;
    this.check = check;
    this.directory = directory;
  }

  /** Whether the table may be served for the topic with this id, as far as is known already. */
  public boolean admits(ReplaySnapshot snapshot, Uuid topicId) {
    return snapshot.isArchive()
        ? snapshot.mayBeOf(topicId)
        : admitted.getIfPresent(new Binding(snapshot.tableUuid(), topicId)) != null;
  }

  /** Whether this deployment has a claim that says that the topic has a table. */
  public boolean isClaimed(String topic, Uuid topicId) {
    return check.claims().of(topic).own().stream().anyMatch(claim -> claim.isOf(topicId));
  }

  /** Checks and claims the topic's tables that are loaded. It fails if they must not be served. */
  public CompletableFuture<?> claimTables(String topic) {
    return queue.run(topic, () -> claimNow(topic));
  }

  @Override
  public void close() {
    // Queued tasks must still run and fail, or the reads that wait for them never end.
    threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    threads.shutdown();
  }

  private void claimNow(String name) {

    try {
      served.apply(name).filter(topic -> !topic.hasStandIn()).ifPresent(this::claim);
    } catch (RuntimeException e) {
      retryLater(name);
      throw e;
    }
  }

  private void claim(ServedTopic topic) {
    TopicIdentity identity = directory.freshIdentity(topic.name()).join();
    TopicClaims known = check.claims().of(topic.name());
    if (check.loaded(identity, topic.tables()).all().stream()
        .anyMatch(table -> known.isForgotten(table.uuid()))) {
      // The table may have been dropped just before `thaw forget`.
      topic.tables().forEach(table -> check.replay().track(table).refresh().join());
    }
    ConfiguredTables loaded = check.loaded(identity, topic.tables());
    if (loaded.all().isEmpty()) {
      return;
    }

    List<HistoryClaim> claims = check.missingClaims(identity, topic.tables(), loaded);
    if (mayWrite && !claims.isEmpty()) {
      write(topic.name(), claims);
    }
    loaded
        .all()
        .forEach(table -> admitted.put(new Binding(table.uuid(), identity.topicId()), true));
  }

  /** A Kafka user that may not write claims still serves its tables. */
  private void write(String topic, List<HistoryClaim> claims) {
    try {
      check.claims().write(claims);
    } catch (RuntimeException e) {
      if (!threads.isShutdown()) {
        String cause = ErrorCauses.describe(e);
        log.warn(
            cause,
            "Cannot note in Kafka that {} has history, and will try again: {}",
            topic,
            cause);
      }
      retryLater(topic);
    }
  }

  private void retryLater(String topic) {
    if (!threads.isShutdown() && retrying.add(topic)) {
      threads.schedule(
          () -> {
            retrying.remove(topic);
            return claimTables(topic);
          },
          RETRY_AFTER.toMillis(),
          MILLISECONDS);
    }
  }
}
