package dev.thaw.proxy.server;

import dev.thaw.proxy.config.LiveConfig;
import dev.thaw.proxy.config.ThawConfig;
import dev.thaw.proxy.http.HttpCall;
import dev.thaw.proxy.http.HttpReply;
import dev.thaw.proxy.rest.CatalogAuthenticator;
import dev.thaw.proxy.rest.RestCatalog;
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
