package dev.thaw.proxy.server;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.cluster.StubTopics;
import dev.thaw.proxy.log.ThrottledLog;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.history.TableLoader;
import dev.thaw.storage.history.TableView;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** Keeps a stand-in in Kafka for each table topic, and leaves alone a topic that holds data. */
record TableTopics(
    List<ServedTopic> topics,
    StubTopics stubs,
    History history,
    ScheduledExecutorService timer,
    ThrottledLog log) {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(5);

  /** Completes after the first look at each, whatever became of it. */
  CompletableFuture<?> start() {
    return CompletableFuture.allOf(
        topics.stream().map(this::keep).toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> keep(ServedTopic topic) {
    return stubs
        .look(topic.name())
        .thenCompose(state -> provide(topic, state))
        .handle(
            (done, failure) -> {
              if (failure != null && !timer.isShutdown()) {
                String cause = Causes.describe(failure);
                log.warn(
                    List.of(topic.name(), cause),
                    "Cannot serve table {} as topic {}: {}",
                    topic.table(),
                    topic.name(),
                    cause);
              }
              return timer.schedule(() -> keep(topic), LOOK_EVERY.toMillis(), MILLISECONDS);
            });
  }

  private CompletableFuture<Void> provide(ServedTopic topic, StubTopics.State state) {
    if (state.holdsData()) {
      throw new IllegalStateException(StubTopics.TAKEN);
    }
    TableLoader loader = history.track(topic.source());
    Optional<TableView> current = loader.current();
    return (current.isPresent() ? completedFuture(current) : loader.refresh())
        .thenApply(
            view -> view.orElseThrow(() -> new IllegalStateException("the table does not exist")))
        .thenCompose(view -> stubs.provide(topic.name(), state, view.contents().coverage().size()));
  }
}
