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
  private static final Duration CHECK_EVERY = Duration.ofSeconds(5);

  private final ThrottledLog log = new ThrottledLog(StandInKeeper.class);
  private final LiveConfig config;
  private final StandInTopics standIns;
  private final ReplayService replay;
  private final ScheduledExecutorService timer;
  private final Set<String> kept = new HashSet<>();

  StandInKeeper(
      LiveConfig config,
      StandInTopics standIns,
      ReplayService replay,
      ScheduledExecutorService timer) {
    this.config = config;
    this.standIns = standIns;
    this.replay = replay;
    this.timer = timer;
  }

  /** Starts on new table topics. Completes once each has been checked, even without success. */
  synchronized CompletableFuture<?> start() {
    return CompletableFuture.allOf(
        config.get().topics().named().stream()
            .filter(topic -> topic.hasStandIn() && kept.add(topic.name()))
            .map(this::keep)
            .toArray(CompletableFuture<?>[]::new));
  }

  private synchronized void checkAgain(String name) {
    Optional<ServedTopic> topic = config.get().topics().served(name);
    if (topic.isPresent() && topic.get().hasStandIn()) {
      keep(topic.get());
    } else {
      kept.remove(name);
      standIns.forget(name);
    }
  }

  private CompletableFuture<?> keep(ServedTopic topic) {
    return standIns
        .describe(topic.name())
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
                  () -> checkAgain(topic.name()), CHECK_EVERY.toMillis(), MILLISECONDS);
            });
  }

  private CompletableFuture<Void> provide(ServedTopic topic, StandInTopics.State state) {
    if (state.holdsData()) {
      throw new IllegalStateException(StandInTopics.TAKEN);
    }
    TableLoader loader = replay.track(topic.source());
    Optional<ReplaySnapshot> current = loader.current();
    return (current.isPresent() ? completedFuture(current) : loader.refresh())
        .thenApply(
            snapshot ->
                snapshot.orElseThrow(() -> new IllegalStateException("the table does not exist")))
        .thenCompose(
            snapshot ->
                standIns.provide(topic.name(), state, snapshot.contents().coverage().size()));
  }
}
