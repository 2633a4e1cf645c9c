package dev.thaw.app.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.proxy.tls.ServerTls;
import dev.thaw.storage.threads.DaemonThreads;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks every second for a changed config or certificate. */
final class ConfigReloader implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigReloader.class);

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-reload"));
  private final LiveConfig config;
  private final List<ServerTls> certificates = new ArrayList<>();

  ConfigReloader(LiveConfig config, MeterRegistry meters) {
    this.config = config;
    Gauge.builder("thaw.config.refused", config, live -> live.isRefused() ? 1 : 0).register(meters);
    Map.of("proxy", config.get().proxy().tls(), "http", config.get().http().tls())
        .forEach(
            (port, tls) ->
                tls.ifPresent(
                    found -> {
                      certificates.add(found);
                      Gauge.builder(
                              "thaw.certificate.expiry.timestamp",
                              found,
                              it -> it.expiry().getEpochSecond())
                          .baseUnit("seconds")
                          .tag("listener", port)
                          .register(meters);
                    }));
  }

  /** {@code onChange} runs after each config that is taken. */
  void start(Runnable onChange) {
    timer.scheduleWithFixedDelay(() -> look(onChange), 1, 1, SECONDS);
  }

  /** Waits for a reload under way, so that it starts nothing after this. */
  @Override
  public synchronized void close() {
    timer.shutdown();
  }

  private synchronized void look(Runnable onChange) {
    if (timer.isShutdown()) {
      return;
    }
    certificates.forEach(ServerTls::reloadIfChanged);
    try {
      if (config.reloadIfChanged()) {
        onChange.run();
      }
    } catch (RuntimeException e) {
      LOG.error("The new config is in force, but not all of it could be started", e);
    }
  }
}
