package dev.thaw.app.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.LiveConfig;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.config.TopicRules;
import dev.thaw.app.http.HttpServer;
import dev.thaw.app.http.status.ArchiverFaults;
import dev.thaw.app.http.status.StatusCollector;
import dev.thaw.app.http.status.StatusRefresher;
import dev.thaw.proxy.relay.ProxySettings;
import dev.thaw.proxy.relay.RelayServer;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.TableClaimer;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.safety.claims.ClaimLog;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What {@code thaw serve} runs. It creates the long-lived parts, wires them together and closes
 * them: the Kafka ports ({@link RelayServer}), replay ({@link ReplayService}), the HTTP port with
 * the SQL catalog, and the archiver. Each has its own threads, so a fault in one does not stall the
 * others. Clients are accepted only after the claims and tables have had a first chance to load.
 */
public final class ProxyServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);
  private static final Duration FIRST_TRY = Duration.ofSeconds(5);

  private final LiveConfig live;
  private final RouteServices services;
  private final ClaimLog claims;
  private final TableClaimer claimer;
  private final ReplayService replay;
  private final StandInKeeper standInKeeper;
  private final RelayServer relay;
  private final BrokerWatch brokers;
  private final SqlService sql;
  private final TempFileSweeper sweeper;
  private final StatusRefresher status;
  private final HttpServer http;
  private final ConfigReloader reloader;
  private final Optional<ArchiverHost> archiver;
  private volatile boolean draining;

  private ProxyServer(ThawConfig config, boolean archive) {
    this.live = new LiveConfig(config);

    this.replay =
        new ReplayService(
            config.catalog(), config.replay(), ContentsReaderFactory.serving(config.registry()));
    ScrapedMeters scraped = new ScrapedMeters(replay);
    PrometheusMeterRegistry meters = scraped.registry;
    this.services = new RouteServices(live, replay, meters, true);
    RouteContext context = services.context;
    this.standInKeeper = new StandInKeeper(live, services);
    this.claims = services.claims;
    this.claimer = context.claimer();
    claims.onForgotten(claimer::claimTables);
    replay.onNewTable(table -> claimer.claimTables(table.topic()));
    this.relay = new RelayServer(config.proxy(), config.kafka(), context, meters);
    this.brokers = new BrokerWatch(config.kafka(), services.admin, relay, services.background);
    this.sql = new SqlService(live, meters);
    this.sweeper = new TempFileSweeper(live, replay);
    ArchiverFaults faults = new ArchiverFaults();
    this.status =
        new StatusRefresher(
            new StatusCollector(
                services.check,
                existing -> live.get().topics().served(existing),
                name -> live.get().topics().served(name).isPresent(),
                context.metrics()::takeColdBytes),
            () -> stopped(faults),
            meters);
    HttpRoutes routes = new HttpRoutes(meters, status, this::unready);
    this.http =
        new HttpServer(
            call -> call.isBelow(HttpServer.CATALOG_PATH) ? sql.answer(call) : routes.answer(call));
    this.reloader = new ConfigReloader(live, meters);
    this.archiver =
        archive
            ? Optional.of(
                new ArchiverHost(
                    live, new ArchiveMeters(scraped, faults, new ArchiverContext.Listener() {})))
            : Optional.empty();
  }

  /**
   * Returns once the ports are open, whether or not brokers and tables could be reached.
   *
   * @param archive whether to run the archiver too
   */
  public static ProxyServer start(ThawConfig config, boolean archive) {
    config.requireServable();
    config.warnings().forEach(LOG::warn);
    ProxyServer server = new ProxyServer(config, archive);
    try {
      server.open(config);
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** Returns the bytes that cold reads hold now. */
  public long coldMemory() {
    return replay.memoryUsed();
  }

  /** Answers the requests that are under way, and sends each client off to another replica. */
  public void drain() {
    draining = true;
    relay.drain();
  }

  @Override
  public void close() {
    reloader.close();
    archiver.ifPresent(ArchiverHost::close);
    relay.close();
    http.close();
    status.close();
    sql.close();
    sweeper.close();
    services.close();
  }

  private Map<String, String> stopped(ArchiverFaults archiverFaults) {
    Map<String, String> all = new HashMap<>(services.context.deletedKeys().held());
    all.putAll(standInKeeper.filterFaults());
    all.putAll(archiverFaults.byTopic());
    return all;
  }

  private Optional<String> unready() {
    if (draining) {
      return Optional.of("shutting down");
    }
    return brokers.isReached() ? Optional.empty() : Optional.of("no broker answers");
  }

  private void open(ThawConfig config) {
    CompletableFuture<Collection<Node>> asked = brokers.describeBrokers();
    claims
        .keepFresh()
        .refresh()
        .exceptionally(failure -> false)
        .completeOnTimeout(false, FIRST_TRY.toMillis(), MILLISECONDS)
        .join();
    // Where there are claims, a missing catalog may be a lost one, and the archiver must decide.
    if (claims.isLoaded() && claims.ownTopics().isEmpty()) {
      archiver.ifPresent(ArchiverHost::createCatalog);
    }
    CompletableFuture<?> tables =
        loadTables().completeOnTimeout(null, FIRST_TRY.toMillis(), MILLISECONDS);
    Collection<Node> nodes = asked.join();
    if (!nodes.isEmpty()) {
      tables.join();
    }
    for (Node broker : nodes) {
      if (!config.proxy().reaches(broker.id())) {
        throw new ConfigException(config.file() + ": " + ProxySettings.outsideNodeIds(broker.id()));
      }
      brokers.serve(broker).join();
    }
    relay.openBootstrapPort().join();
    http.open(config.http()).join();
    brokers.keepWatching();
    archiver.ifPresent(ArchiverHost::applyConfig);
    reloader.start(this::followConfig);
  }

  private void followConfig() {
    TopicRules topics = live.get().topics();
    replay.keepOnly(
        table ->
            topics
                .served(table.topic())
                .filter(topic -> topic.tables().contains(table))
                .isPresent());
    archiver.ifPresent(ArchiverHost::applyConfig);
    loadTables();
  }

  private CompletableFuture<Void> loadTables() {
    TopicRules topics = live.get().topics();
    List<CompletableFuture<?>> loads = new ArrayList<>(List.of(standInKeeper.start()));
    for (ServedTopic topic : topics.named()) {
      if (!topic.hasStandIn()) {
        CompletableFuture<?> source =
            firstLoad(
                topic.source(), archiver.isPresent() && topics.archived(topic.name()).isPresent());
        CompletableFuture<?> earlier =
            topic.earlier().isPresent() ? firstLoad(topic.earlier().get(), false) : source;
        // A refusal shows in the status, and in the log when a consumer meets it.
        loads.add(
            CompletableFuture.allOf(source, earlier)
                .thenCompose(loaded -> claimer.claimTables(topic.name()))
                .handle((bound, refusal) -> topic));
      }
    }
    return CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new));
  }

  private CompletableFuture<?> firstLoad(TableBinding table, boolean isAboutToBeCreated) {
    return replay
        .track(table)
        .refresh()
        .handle(
            (snapshot, failure) -> {
              if (failure == null && snapshot.isEmpty() && !isAboutToBeCreated) {
                LOG.warn(
                    "Table {} does not exist, so reads of {} below Kafka's log start will wait for"
                        + " it",
                    table.id(),
                    table.topic());
              }
              return table;
            });
  }
}
