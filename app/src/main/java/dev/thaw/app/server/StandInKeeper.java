package dev.thaw.app.server;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.app.config.TopicRules;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Keeps a stand-in in Kafka for each table topic and each filtered topic, and leaves alone a topic
 * that holds data. It also logs why such a topic cannot be served, before any consumer asks.
 */
final class StandInKeeper {
  private static final Duration CHECK_EVERY = Duration.ofSeconds(5);

  private final ThrottledLog log = new ThrottledLog(StandInKeeper.class);
  private final LiveConfig config;
  private final RouteServices services;
  private final StandInTopics standIns;
  private final ScheduledExecutorService timer;
  private final Set<String> kept = new HashSet<>();
  private final Map<String, String> filterFaults = new ConcurrentHashMap<>();

  StandInKeeper(LiveConfig config, RouteServices services) {
    this.config = config;
    this.services = services;
    this.standIns = services.context.standIns();
    this.timer = services.background;
  }

  /** Starts on new topics. Completes once each has been checked, even without success. */
  synchronized CompletableFuture<?> start() {
    return CompletableFuture.allOf(
        config.get().topics().withStandIns().stream()
            .filter(kept::add)
            .map(this::keep)
            .toArray(CompletableFuture<?>[]::new));
  }

  /** Says, for each filtered topic that failed its last check, why. */
  Map<String, String> filterFaults() {
    return Map.copyOf(filterFaults);
  }

  private synchronized void checkAgain(String name) {
    if (config.get().topics().withStandIns().contains(name)) {
      keep(name);
    } else {
      kept.remove(name);
      filterFaults.remove(name);
      standIns.forget(name);
    }
  }

  private CompletableFuture<?> keep(String name) {
    TopicRules topics = config.get().topics();
    return standIns
        .describe(name)
        .thenCompose(state -> provide(topics, name, state))
        .handle(
            (done, failure) -> {
              if (failure != null && !timer.isShutdown()) {
                String cause = ErrorCauses.describe(failure);
                String what =
                    topics
                        .served(name)
                        .map(topic -> "table " + topic.table())
                        .orElseGet(() -> "a filter of " + topics.searched(name).filter().source());
                log.warn(
                    List.of(name, cause), "Cannot serve {} as topic {}: {}", what, name, cause);
                topics
                    .filtered(name)
                    .ifPresent(
                        topic -> filterFaults.put(name, "Its filter is not served: " + cause));
              } else {
                filterFaults.remove(name);
              }
              return timer.schedule(() -> checkAgain(name), CHECK_EVERY.toMillis(), MILLISECONDS);
            });
  }

  private CompletableFuture<?> provide(TopicRules topics, String name, StandInTopics.State state) {
    state.requireEmpty();
    FilteredReader reader = services.reader(topics.searched(name));
    return reader
        .partitions()
        .thenCompose(partitions -> standIns.provide(name, state, partitions))
        .thenCompose(
            provided ->
                topics.filtered(name).isPresent()
                    ? reader.checkServable().thenApply(fits -> name)
                    : completedFuture(name))
        .thenCompose(
            ready ->
                topics.served(name).isPresent()
                    ? services.context.sources().claimTable(name).thenApply(claimed -> name)
                    : completedFuture(name));
  }
}
