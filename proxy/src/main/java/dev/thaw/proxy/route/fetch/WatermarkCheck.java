package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.proxy.route.fetch.PartitionFetch.Sent;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/**
 * Whether a fetch is taken from the broker because it lies below an archive-end watermark, or is of
 * a table topic.
 */
final class WatermarkCheck {
  private WatermarkCheck() {}

  /** Uses only what is known already, and starts nothing: the client is not yet authorized. */
  static Sent of(RouteContext archives, WirePartition key, long offset) {
    Optional<String> name = key.name(archives.directory());
    if (name.isEmpty()) {
      return Sent.UNDECIDED;
    }
    Optional<ServedTopic> topic = name.flatMap(archives.served());
    if (topic.isEmpty()) {
      return Sent.AS_ASKED;
    }
    if (topic.get().isTableTopic()) {
      return Sent.PROVOKED;
    }
    Optional<TableLoader> loader = archives.history().tracked(topic.get().source());
    if (loader.isEmpty() || !loader.get().firstTry().isDone()) {
      return Sent.UNDECIDED;
    }
    Optional<Uuid> topicId = topicId(archives, key, name.get());
    if (loader
        .get()
        .current()
        .filter(
            view -> topicId.map(id -> archives.bindings().admits(view, id)).orElse(view.isThaws()))
        .filter(view -> isBelowWatermark(topic.get(), view, key.partition(), offset))
        .isPresent()) {
      return Sent.PROVOKED;
    }
    return isUnseen(archives, key, topic.get())
            && archives
                .directory()
                .knownPolicy(name.get())
                .map(CleanupPolicy::compacts)
                .orElse(true)
        ? Sent.UNDECIDED
        : Sent.AS_ASKED;
  }

  /** Whether a table that cannot be seen now may be the one to answer in place of the broker. */
  static boolean mayHideTombstones(RouteContext archives, WirePartition key, long logStart) {
    return key.name(archives.directory())
        .flatMap(archives.served())
        .filter(topic -> !topic.isTableTopic() && isUnseen(archives, key, topic))
        .filter(
            topic ->
                archives
                    .directory()
                    .knownPolicy(topic.name())
                    .map(
                        policy ->
                            policy.compacts()
                                && (policy.deletes()
                                    || logStart != 0
                                    || topic.policy().watermark()
                                        == ServedTopic.Watermark.ARCHIVE_END))
                    .orElse(true))
        .isPresent();
  }

  /** Completes when {@link #of} can decide, or when finding out has failed or taken a second. */
  static CompletableFuture<Boolean> settle(RouteContext archives, WirePartition key) {
    CompletableFuture<String> name = key.findName(archives.directory());
    return name.thenApply(archives.served())
        .orTimeout(1, SECONDS)
        .thenCompose(
            topic ->
                topic.map(served -> settle(archives, key, served)).orElse(completedFuture(true)))
        .exceptionally(failure -> false);
  }

  private static CompletableFuture<Boolean> settle(
      RouteContext archives, WirePartition key, ServedTopic topic) {
    return archives
        .history()
        .track(topic.source())
        .firstTry()
        .thenCompose(
            tried ->
                isUnseen(archives, key, topic)
                    ? archives.directory().policy(topic.name()).thenApply(policy -> true)
                    : completedFuture(true));
  }

  /** Whether the topic may have a table with commits that this proxy has not seen. */
  private static boolean isUnseen(RouteContext archives, WirePartition key, ServedTopic topic) {
    return archives
        .history()
        .tracked(topic.source())
        .map(
            loader ->
                loader.isOutOfTouch()
                    || (loader.current().isEmpty()
                        && archives
                            .bindings()
                            .isClaimed(
                                topic.name(),
                                topicId(archives, key, topic.name()).orElse(Uuid.ZERO_UUID))))
        .orElse(true);
  }

  private static Optional<Uuid> topicId(RouteContext archives, WirePartition key, String name) {
    return key.byId() ? Optional.of(key.topicId()) : archives.directory().knownId(name);
  }

  private static boolean isBelowWatermark(
      ServedTopic topic, ReplaySnapshot view, int partition, long offset) {
    return view.coverage(partition)
        .filter(
            coverage ->
                topic.prefersArchive(view, coverage)
                    && coverage.start() <= offset
                    && offset < coverage.end())
        .isPresent();
  }
}
