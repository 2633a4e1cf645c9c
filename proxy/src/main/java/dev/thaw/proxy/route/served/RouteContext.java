package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * What all connections share: which topics are served, their tables, and the brokers' own view.
 *
 * @param served finds a topic by name
 * @param revision rises when {@code served} may give other answers
 */
public record RouteContext(
    Function<String, Optional<ServedTopic>> served,
    IntSupplier revision,
    ReplayService history,
    TopicDirectory directory,
    LeaderOffsets offsets,
    StandInTopics stubs,
    TableClaimer bindings,
    LostHistoryGuard resets,
    DeletedKeyGuard revivals,
    ColdReadQuota shares,
    IncidentLog incidents,
    FetchMetrics traffic) {

  /** Also if the topic's id is not known yet. */
  public boolean mayServe(WirePartition key) {
    Optional<String> name = key.name(directory);
    return name.isEmpty() || name.flatMap(served).isPresent();
  }

  /** The last view that was loaded, unless it is of another topic. */
  public Optional<ReplaySnapshot> current(TableBinding table, TopicIdentity identity) {
    return history
        .track(table)
        .current()
        .filter(view -> view.mayBeOf(identity) && bindings.admits(view, identity.topicId()));
  }

  /**
   * A view that has everything that was archived below {@code logStart}. The archiver commits
   * before it trims, so a load that begins after the log start was seen is enough. Another writer
   * may commit out of order, so its last offset proves nothing.
   */
  public CompletableFuture<Optional<ReplaySnapshot>> reaching(
      ServedTopic topic, TableBinding table, TopicIdentity identity, int partition, long logStart) {
    boolean isNewer = history.track(table).isNewerThan(partition, logStart);
    Optional<ReplaySnapshot> current =
        current(table, identity)
            .filter(
                view ->
                    view.isThaws()
                        ? view.coverage(partition)
                            .filter(coverage -> coverage.end() >= logStart)
                            .isPresent()
                        : isNewer);
    if (current.isPresent()) {
      return completedFuture(current);
    }
    return history
        .track(table)
        .refreshAfter(partition, logStart)
        .thenCompose(
            view ->
                view.isPresent()
                    ? admitted(view.get().requireTopic(identity), identity).thenApply(Optional::of)
                    : absent(topic, table, identity, partition, logStart));
  }

  private CompletableFuture<ReplaySnapshot> admitted(ReplaySnapshot view, TopicIdentity identity) {
    return bindings.admits(view, identity.topicId())
        ? completedFuture(view)
        : bindings
            .bind(identity.topic())
            .thenApply(
                bound -> {
                  if (!bindings.admits(view, identity.topicId())) {
                    throw new IllegalStateException(
                        "the topic or its table was replaced a moment ago");
                  }
                  return view;
                });
  }

  /** A claim knows more of a missing table than the config does, so it speaks first. */
  private CompletableFuture<Optional<ReplaySnapshot>> absent(
      ServedTopic topic, TableBinding table, TopicIdentity identity, int partition, long logStart) {
    if (!topic.named()) {
      return completedFuture(Optional.empty());
    }
    UnusableTableException missing =
        new UnusableTableException(
            "table %s does not exist. Run `thaw archive`, or correct `table:`"
                .formatted(table.id()));
    return resets
        .requireWhole(topic, identity, partition, logStart)
        .handle(
            (whole, failure) -> {
              throw failure == null
                  ? missing
                  : new IllegalStateException(
                      "table %s does not exist".formatted(table.id()), failure);
            });
  }

  /** A table topic as it is now, or, unless {@code fresh}, as it was last loaded. */
  public CompletableFuture<ReplaySnapshot> tableTopic(ServedTopic topic, boolean fresh) {
    if (!stubs.isKnownToBeEmpty(topic.name())) {
      return failedFuture(
          new IllegalStateException("it is not known yet whether the topic holds data in Kafka"));
    }
    TableLoader loader = history.track(topic.source());
    Optional<ReplaySnapshot> current = loader.current();
    return (fresh || current.isEmpty() ? loader.refresh() : completedFuture(current))
        .thenApply(
            view ->
                view.orElseThrow(
                    () ->
                        new UnusableTableException(
                            "table %s does not exist. Correct `table:`".formatted(topic.table()))));
  }
}
