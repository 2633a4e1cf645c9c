package dev.thaw.proxy.server;

import dev.thaw.proxy.config.Config;
import dev.thaw.proxy.config.LiveConfig;
import dev.thaw.proxy.config.Topics;
import dev.thaw.proxy.http.HttpServer;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.proxy.status.ArchiverFaults;
import dev.thaw.proxy.status.StatusWatch;
import dev.thaw.proxy.status.TopicSurvey;
import dev.thaw.storage.archive.Archiver;
import dev.thaw.storage.claims.ClaimLog;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.inspect.ClaimCheck;
import dev.thaw.storage.source.Access;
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

/** The archiver on its own, with its HTTP port, following its config until it is closed. */
public final class ArchiveServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveServer.class);

  private final Admin admin;
  private final ClaimLog claims;
  private final History history;
  private final CopySweeper sweeper;
  private final StatusWatch status;
  private final HttpServer http;
  private final Reloader reloader;
  private final ArchiverHost archiver;

  private ArchiveServer(Config config, Archiver.Listener progress) {
    LiveConfig live = new LiveConfig(config);
    this.admin = config.kafka().newAdmin();
    this.history =
        new History(config.catalog(), config.replay(), Access.looking(config.registry()));
    this.sweeper = new CopySweeper(live, history);
    PrometheusMeterRegistry meters = Meters.of(history);
    this.claims = new ClaimLog(config.kafka().clientProperties(), admin, config.deployment());
    ArchiverFaults faults = new ArchiverFaults();
    this.status =
        new StatusWatch(
            new TopicSurvey(
                new ClaimCheck(admin, claims, history),
                existing -> archived(live.get().topics(), existing),
                name -> live.get().topics().served(name).isPresent(),
                Map::of),
            faults::byTopic,
            meters);
    // No client comes here, so there is nothing to be unready for.
    this.http = new HttpServer(new HttpRoutes(meters, status, Optional::empty)::answer);
    this.reloader = new Reloader(live, meters);
    this.archiver = new ArchiverHost(live, new ArchiveMeters(meters, faults, progress));
  }

  public static ArchiveServer start(Config config, Archiver.Listener progress) {
    ArchiveServer server = new ArchiveServer(config, progress);
    try {
      server.http.open(config.http()).join();
    } catch (CompletionException e) {
      // Another Thaw on this machine often has the same config.
      LOG.warn(
          "Archiving without metrics, until http.listen is given a free port: {}",
          Causes.describe(e));
    }
    server.archiver.followConfig();
    server.reloader.start(server.archiver::followConfig);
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
    history.close();
  }

  private static List<ServedTopic> archived(Topics topics, Set<String> existing) {
    return topics.served(existing).stream()
        .filter(topic -> topics.archived(topic.name()).isPresent())
        .toList();
  }
}
