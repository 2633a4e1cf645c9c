package dev.thaw.app.server;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.config.TopicRules;
import dev.thaw.app.http.HttpServer;
import dev.thaw.app.http.status.ArchiverFaults;
import dev.thaw.app.http.status.StatusCollector;
import dev.thaw.app.http.status.StatusRefresher;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.safety.claims.ClaimLog;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.admin.Admin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the archiver without a proxy, but with the HTTP port and config reloads. */
public final class ArchiveServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveServer.class);

  private final Admin admin;
  private final ClaimLog claims;
  private final ReplayService replay;
  private final TempFileSweeper sweeper;
  private final StatusRefresher status;
  private final HttpServer http;
  private final ConfigReloader reloader;
  private final ArchiverHost archiver;

  private ArchiveServer(ThawConfig config, ArchiverContext.Listener progress) {
    LiveConfig live = new LiveConfig(config);
    this.admin = config.kafka().newAdmin();
    this.replay =
        new ReplayService(
            config.catalog(), config.replay(), ContentsReaderFactory.readOnly(config.registry()));
    this.sweeper = new TempFileSweeper(live, replay);
    ScrapedMeters scraped = new ScrapedMeters(replay);
    PrometheusMeterRegistry meters = scraped.registry;
    this.claims = new ClaimLog(config.kafka().clientProperties(), admin, config.deployment());
    ArchiverFaults faults = new ArchiverFaults();
    this.status =
        new StatusRefresher(
            new StatusCollector(
                new ClaimCheck(admin, claims, replay),
                existing -> archived(live.get().topics(), existing),
                name -> live.get().topics().served(name).isPresent(),
                Map::of),
            faults::byTopic,
            meters);
    // No Kafka client connects to this process, so it is always ready.
    this.http = new HttpServer(new HttpRoutes(meters, status, Optional::empty)::answer);
    this.reloader = new ConfigReloader(live, meters);
    this.archiver = new ArchiverHost(live, new ArchiveMeters(scraped, faults, progress));
  }

  public static ArchiveServer start(ThawConfig config, ArchiverContext.Listener progress) {
    ArchiveServer server = new ArchiveServer(config, progress);
    try {
      server.http.open(config.http()).join();
    } catch (CompletionException e) {
      // Another Thaw on this machine often has the same config.
      LOG.warn(
          "Archiving without metrics, until http.listen is given a free port: {}",
          ErrorCauses.describe(e));
    }
    server.archiver.applyConfig();
    server.reloader.start(server.archiver::applyConfig);
    return server;
  }

  @Override
  public void close() {
    reloader.close();
    archiver.close();
    http.close();
    status.close();
    claims.close();
    admin.close(Duration.ZERO);
    sweeper.close();
    replay.close();
  }

  private static List<ServedTopic> archived(TopicRules topics, Set<String> existing) {
    return topics.served(existing).stream()
        .filter(topic -> topics.archived(topic.name()).isPresent())
        .toList();
  }
}
