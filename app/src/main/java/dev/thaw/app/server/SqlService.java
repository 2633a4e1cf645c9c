package dev.thaw.app.server;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.app.http.rest.CatalogAuthenticator;
import dev.thaw.app.http.rest.RestCatalog;
import dev.thaw.storage.sql.ViewCatalog;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The REST catalog. It has clients and threads of its own, so a slow query is not the proxy's
 * trouble.
 */
final class SqlService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SqlService.class);

  private final ViewCatalog views;
  private final RestCatalog rest;

  SqlService(LiveConfig live, MeterRegistry meters) {
    ThawConfig config = live.get();
    views = SqlViews.following(live, SqlViews.sharedScratch(config));
    CatalogAuthenticator gate = config.gate();
    rest = new RestCatalog(views, gate, meters);
    if (gate.enabled() && gate.closedBecause().isPresent()) {
      LOG.info("The SQL catalog is {}", gate);
    } else if (gate.enabled() && !gate.loopback() && config.http().tls().isEmpty()) {
      LOG.warn(
          "sql.token crosses the network in the clear, unless something in front has TLS. Set"
              + " http.tls");
    }
  }

  CompletableFuture<HttpReply> answer(HttpCall call) {
    return rest.answer(call);
  }

  @Override
  public void close() {
    rest.close();
    views.close();
  }
}
