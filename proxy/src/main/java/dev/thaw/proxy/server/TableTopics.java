package dev.thaw.proxy.server;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.cluster.StubTopics;
import dev.thaw.proxy.config.LiveConfig;
import dev.thaw.proxy.log.ThrottledLog;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.history.TableLoader;
import dev.thaw.storage.history.TableView;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** Keeps a stand-in in Kafka for each table topic, and leaves alone a topic that holds data. */
final class TableTopics {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(5);

  private final ThrottledLog log = new ThrottledLog(TableTopics.class);
  private final LiveConfig config;
  private final StubTopics stubs;
  private final History history;
  private final ScheduledExecutorService timer;
  private final Set<String> kept = new HashSet<>();

  TableTopics(
      LiveConfig config, StubTopics stubs, History history, ScheduledExecutorService timer) {
    this.config = config;
    this.stubs = stubs;
    this.history = history;
    this.timer = timer;
  }

  /**
   * Starts on those that are new. Completes after the first look at each, whatever became of it.
   */
  synchronized CompletableFuture<?> start() {
    return CompletableFuture.allOf(
        config.get().topics().named().stream()
            .filter(topic -> topic.isTableTopic() && kept.add(topic.name()))
            .map(this::keep)
            .toArray(CompletableFuture<?>[]::new));
  }

  private synchronized void lookAgain(String name) {
    config
        .get()
        .topics()
        .served(name)
        .filter(ServedTopic::isTableTopic)
        .ifPresentOrElse(
            this::keep,
            () -> {
              kept.remove(name);
              stubs.forget(name);
            });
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
              return timer.schedule(
                  () -> lookAgain(topic.name()), LOOK_EVERY.toMillis(), MILLISECONDS);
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
