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

/** The REST catalog, with its own clients and threads so that a slow query delays no fetch. */
final class SqlService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SqlService.class);

  private final ViewCatalog views;
  private final RestCatalog rest;

  SqlService(LiveConfig live, MeterRegistry meters) {
    ThawConfig config = live.get();
    views = SqlViews.openLive(live, SqlViews.sharedScratch(config));
    CatalogAuthenticator authenticator = config.authenticator();
    rest = new RestCatalog(views, authenticator, meters);
    if (authenticator.enabled() && authenticator.closedBecause().isPresent()) {
      LOG.info("The SQL catalog is {}", authenticator);
    } else if (authenticator.enabled()
        && !authenticator.loopback()
        && config.http().tls().isEmpty()) {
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
