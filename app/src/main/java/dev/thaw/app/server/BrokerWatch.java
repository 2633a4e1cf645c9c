package dev.thaw.app.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.HostPort;
import dev.thaw.proxy.cluster.KafkaSettings;
import dev.thaw.proxy.relay.RelayServer;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.kafka.AdminFutures;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.Node;

/**
 * Polls for the cluster's brokers, and opens a port for each new one. A client may connect to that
 * port after getting its Metadata from another replica of Thaw.
 */
final class BrokerWatch {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final Duration PAUSE = Duration.ofSeconds(2);

  /** One request may have gone to a frozen broker, while the other brokers answer. */
  private static final int MAX_MISSES = 2;

  private final ThrottledLog log = new ThrottledLog(BrokerWatch.class);
  private final KafkaSettings kafka;
  private final Admin admin;
  private final RelayServer relay;
  private final ScheduledExecutorService timer;
  private final AtomicInteger misses = new AtomicInteger(MAX_MISSES);

  BrokerWatch(KafkaSettings kafka, Admin admin, RelayServer relay, ScheduledExecutorService timer) {
    this.kafka = kafka;
    this.admin = admin;
    this.relay = relay;
    this.timer = timer;
  }

  boolean isReached() {
    return misses.get() < MAX_MISSES;
  }

  /** Completes with the brokers, or with none if the cluster cannot be reached. */
  CompletableFuture<Collection<Node>> describeBrokers() {
    DescribeClusterOptions options =
        new DescribeClusterOptions().timeoutMs((int) TIMEOUT.toMillis());
    return AdminFutures.completable(admin.describeCluster(options).nodes())
        .exceptionally(
            failure -> {
              if (!timer.isShutdown()) {
                log.warn(
                    kafka,
                    "Cannot reach {}, and will keep trying: {}",
                    kafka,
                    ErrorCauses.describe(failure));
              }
              return List.of();
            })
        .whenComplete(
            (brokers, failure) -> misses.updateAndGet(count -> brokers.isEmpty() ? count + 1 : 0));
  }

  CompletableFuture<?> serve(Node broker) {
    return relay.serveBroker(broker.id(), address(broker));
  }

  void keepWatching() {
    timer.schedule(
        () ->
            describeBrokers()
                .thenAcceptAsync(
                    brokers -> {
                      brokers.forEach(
                          broker -> relay.serveBrokerOrWarn(broker.id(), address(broker)));
                      keepWatching();
                    },
                    timer),
        PAUSE.toMillis(),
        MILLISECONDS);
  }

  private static HostPort address(Node broker) {
    return new HostPort(broker.host(), broker.port());
  }
}
