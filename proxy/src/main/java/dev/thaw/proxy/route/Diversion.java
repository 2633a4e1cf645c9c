package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.proxy.route.Asked.Sent;
import dev.thaw.storage.history.TableLoader;
import dev.thaw.storage.history.TableView;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/**
 * Whether a fetch is taken from the broker because it lies below an archive-end watermark, or is of
 * a table topic.
 */
final class Diversion {
  private Diversion() {}

  /** Uses only what is known already, and starts nothing: the client is not yet authorized. */
  static Sent of(Archives archives, WirePartition key, long offset) {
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
    Optional<Uuid> topicId =
        key.byId() ? Optional.of(key.topicId()) : archives.directory().knownId(name.get());
    return loader
            .get()
            .current()
            .filter(view -> topicId.map(view::mayBeOf).orElse(true))
            .filter(view -> isBelowWatermark(topic.get(), view, key.partition(), offset))
            .isPresent()
        ? Sent.PROVOKED
        : Sent.AS_ASKED;
  }

  /** Completes when {@link #of} can decide, or when finding out has failed or taken a second. */
  static CompletableFuture<Boolean> settle(Archives archives, WirePartition key) {
    CompletableFuture<String> name =
        key.byId() ? archives.directory().name(key.topicId()) : completedFuture(key.topic());
    return name.thenApply(archives.served())
        .orTimeout(1, SECONDS)
        .thenCompose(
            topic ->
                topic
                    .map(served -> archives.history().track(served.source()).firstTry())
                    .orElse(completedFuture(true)))
        .exceptionally(failure -> false);
  }

  private static boolean isBelowWatermark(
      ServedTopic topic, TableView view, int partition, long offset) {
    return view.coverage(partition)
        .filter(
            coverage ->
                topic.prefersArchive(view, coverage)
                    && coverage.start() <= offset
                    && offset < coverage.end())
        .isPresent();
  }
}
