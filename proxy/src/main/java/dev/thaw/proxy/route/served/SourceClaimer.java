package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.WrongFilterException;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.SourceClaim;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ties a filtered topic or a table topic to its source before any of it is served. The tie outlives
 * the config, and ends when the stand-in is deleted, since Kafka then drops the offsets that groups
 * committed.
 */
public final class SourceClaimer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceClaimer.class);

  /** These claims of table topics are not tried again for a while. */
  private final Cache<SourceClaim, Boolean> unwritten =
      Caffeine.newBuilder().maximumSize(10_000).expireAfterWrite(Duration.ofHours(1)).build();

  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new DaemonThreads("thaw-source-claim"));
  private final TopicTaskQueue queue = new TopicTaskQueue(thread);
  private final ClaimLog claims;
  private final TopicDirectory directory;
  private final boolean mayWrite;

  /** Unless {@code mayWrite}, it checks a topic against its claim, and adds none. */
  public SourceClaimer(ClaimLog claims, TopicDirectory directory, boolean mayWrite) {
    this.claims = claims;
    this.directory = directory;
    this.mayWrite = mayWrite;
  }

  /** Fails, and says why, if the topic's offsets are those of another source. It does not block. */
  public CompletableFuture<?> claim(FilterSettings filter) {
    if (filter.topic().equals(filter.source())) {
      return filter.isOverTable() ? checkTable(filter.topic()) : completedFuture(filter);
    }
    return wanted(filter, name -> directory.identity(name, Uuid.ZERO_UUID))
        .thenCompose(
            wanted ->
                wanted.isEmpty() || wanted.equals(claims.sourceOf(filter.topic()))
                    ? completedFuture(filter)
                    : queue
                        .run(filter.topic(), () -> claimNow(filter))
                        .thenApply(claimed -> filter));
  }

  /**
   * Does the same for a table topic. Its ledger fixes its offsets, so it is served even if its
   * claim cannot be written.
   */
  public CompletableFuture<?> claimTable(String topic) {
    return wantedForTable(topic, directory.identity(topic, Uuid.ZERO_UUID))
        .thenCompose(
            wanted ->
                wanted.isEmpty() || isSettled(wanted.get())
                    ? completedFuture(topic)
                    : queue.run(topic, () -> claimTableNow(topic)).thenApply(claimed -> topic));
  }

  /** Fails like {@link #claimTable}, but waits for Kafka only if some other claim may hold. */
  public CompletableFuture<?> checkTable(String topic) {
    return claims.isLoaded() && claims.sourceOf(topic).map(SourceClaim::isOfTableTopic).orElse(true)
        ? completedFuture(topic)
        : claimTable(topic);
  }

  @Override
  public void close() {
    // Queued tasks must still run and fail, or the reads that wait for them never end.
    thread.shutdown();
  }

  private boolean isSettled(SourceClaim wanted) {
    return claims.sourceOf(wanted.topic()).equals(Optional.of(wanted))
        || unwritten.getIfPresent(wanted) != null;
  }

  private void claimTableNow(String topic) {
    claims.refresh().join();
    wantedForTable(topic, directory.freshIdentity(topic)).join().ifPresent(this::claimTableIfFree);
  }

  private void claimTableIfFree(SourceClaim wanted) {
    claims.sourceOf(wanted.topic()).ifPresent(claim -> claim.requireSameOffsetsAs(wanted));
    try {
      if (mayWrite) {
        claimIfFree(wanted);
      }
    } catch (WrongFilterException taken) {
      throw taken;
    } catch (RuntimeException e) {
      unwritten.put(wanted, true);
      LOG.warn(
          "Cannot record that {} is a table topic, so a change to `source: topic` would go"
              + " unnoticed: {}",
          wanted.topic(),
          ErrorCauses.describe(e));
    }
  }

  private static CompletableFuture<Optional<SourceClaim>> wantedForTable(
      String topic, CompletableFuture<TopicIdentity> standIn) {
    return idOf(standIn).thenApply(found -> found.map(id -> SourceClaim.ofTableTopic(topic, id)));
  }

  private void claimNow(FilterSettings filter) {
    claims.refresh().join();
    wanted(filter, directory::freshIdentity).join().ifPresent(this::claimIfFree);
  }

  private void claimIfFree(SourceClaim wanted) {
    Optional<SourceClaim> known = claims.sourceOf(wanted.topic());
    known.ifPresent(claim -> claim.requireSameOffsetsAs(wanted));
    if (known.equals(Optional.of(wanted))) {
      return;
    } else if (mayWrite) {
      claims.write(wanted);
      // A replica with another config may have written at the same time.
      claims.sourceOf(wanted.topic()).orElseThrow().requireSameOffsetsAs(wanted);
    } else {
      claims.requireWritable();
    }
  }

  /**
   * The result is empty until Kafka has the stand-in, since no group has offsets before then. A
   * table topic can be read before it has its own, so a missing source is claimed by its name.
   */
  private static CompletableFuture<Optional<SourceClaim>> wanted(
      FilterSettings filter, Function<String, CompletableFuture<TopicIdentity>> identities) {
    return idOf(identities.apply(filter.topic()))
        .thenCombine(
            idOf(identities.apply(filter.source())),
            (standIn, source) ->
                standIn.map(
                    id ->
                        new SourceClaim(
                            filter.topic(), id, filter.source(), source.orElse(Uuid.ZERO_UUID))));
  }

  private static CompletableFuture<Optional<Uuid>> idOf(CompletableFuture<TopicIdentity> topic) {
    return topic
        .thenApply(found -> Optional.of(found.topicId()))
        .exceptionallyCompose(
            failure ->
                ErrorCauses.isA(UnknownTopicOrPartitionException.class, failure)
                    ? completedFuture(Optional.empty())
                    : failedFuture(failure));
  }
}
