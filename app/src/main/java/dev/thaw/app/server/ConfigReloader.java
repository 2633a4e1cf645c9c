package dev.thaw.app.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.proxy.tls.ServerTls;
import dev.thaw.storage.threads.DaemonThreads;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks every second for a changed config or certificate. */
final class ConfigReloader implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigReloader.class);

  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(new DaemonThreads("thaw-reload"));
  private final LiveConfig config;
  private final List<ServerTls> certificates = new ArrayList<>();

  ConfigReloader(LiveConfig config, MeterRegistry meters) {
    this.config = config;
    Gauge.builder("thaw.config.refused", config, live -> live.isRefused() ? 1 : 0).register(meters);
    config.get().proxy().tls().ifPresent(tls -> watch("proxy", tls, meters));
    config.get().http().tls().ifPresent(tls -> watch("http", tls, meters));
  }

  /** {@code onChange} runs after each change of the config that is applied. */
  void start(Runnable onChange) {
    timer.scheduleWithFixedDelay(() -> reload(onChange), 1, 1, SECONDS);
  }

  /** Waits for a running reload, so that no reload starts anything after this returns. */
  @Override
  public synchronized void close() {
    timer.shutdown();
  }

  private void watch(String listener, ServerTls tls, MeterRegistry meters) {
    certificates.add(tls);
    Gauge.builder("thaw.certificate.expiry.timestamp", tls, it -> it.expiry().getEpochSecond())
        .baseUnit("seconds")
        .tag("listener", listener)
        .register(meters);
  }

  private synchronized void reload(Runnable onChange) {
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
