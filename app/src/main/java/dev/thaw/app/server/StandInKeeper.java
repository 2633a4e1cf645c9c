package dev.thaw.app.server;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;

/** Keeps a stand-in in Kafka for each table topic, and leaves alone a topic that holds data. */
final class StandInKeeper {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(5);

  private final ThrottledLog log = new ThrottledLog(StandInKeeper.class);
  private final LiveConfig config;
  private final StandInTopics stubs;
  private final ReplayService history;
  private final ScheduledExecutorService timer;
  private final Set<String> kept = new HashSet<>();

  StandInKeeper(
      LiveConfig config,
      StandInTopics stubs,
      ReplayService history,
      ScheduledExecutorService timer) {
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
                String cause = ErrorCauses.describe(failure);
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

  private CompletableFuture<Void> provide(ServedTopic topic, StandInTopics.State state) {
    if (state.holdsData()) {
      throw new IllegalStateException(StandInTopics.TAKEN);
    }
    TableLoader loader = history.track(topic.source());
    Optional<ReplaySnapshot> current = loader.current();
    return (current.isPresent() ? completedFuture(current) : loader.refresh())
        .thenApply(
            view -> view.orElseThrow(() -> new IllegalStateException("the table does not exist")))
        .thenCompose(view -> stubs.provide(topic.name(), state, view.contents().coverage().size()));
  }
}
