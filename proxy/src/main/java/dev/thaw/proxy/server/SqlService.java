package dev.thaw.proxy.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.config.Config;
import dev.thaw.proxy.config.LiveConfig;
import dev.thaw.proxy.http.Call;
import dev.thaw.proxy.http.Reply;
import dev.thaw.proxy.rest.Gate;
import dev.thaw.proxy.rest.RestCatalog;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.sql.ViewCatalog;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The REST catalog, and the sweeping of its scratch files. It has clients and threads of its own,
 * so a slow query is not the proxy's trouble.
 */
final class SqlService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SqlService.class);
  private static final Duration MAX_SWEEP_PAUSE = Duration.ofMinutes(5);

  private final ViewCatalog views;
  private final RestCatalog rest;
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("thaw-scratch", true));

  SqlService(LiveConfig live, MeterRegistry meters) {
    Config config = live.get();
    views = SqlViews.following(live, SqlViews.sharedScratch(config));
    Gate gate = config.gate();
    rest = new RestCatalog(views, gate, meters);
    if (gate.enabled() && gate.closedBecause().isPresent()) {
      LOG.info("The SQL catalog is {}", gate);
    } else if (gate.enabled() && !gate.loopback() && config.http().tls().isEmpty()) {
      LOG.warn(
          "sql.token crosses the network in the clear, unless something in front has TLS. Set"
              + " http.tls");
    }
    if (gate.closedBecause().isEmpty()) {
      long pause =
          Math.min(config.sql().keep().dividedBy(4).toMillis(), MAX_SWEEP_PAUSE.toMillis());
      sweeper.scheduleWithFixedDelay(this::sweep, 0, pause, MILLISECONDS);
    }
  }

  CompletableFuture<Reply> answer(Call call) {
    return rest.answer(call);
  }

  @Override
  public void close() {
    sweeper.shutdownNow();
    rest.close();
    views.close();
  }

  private void sweep() {
    try {
      views.sweep();
    } catch (RuntimeException e) {
      if (!sweeper.isShutdown()) {
        LOG.warn("Cannot remove old scratch files, and will try again: {}", Causes.describe(e));
      }
    }
  }
}
