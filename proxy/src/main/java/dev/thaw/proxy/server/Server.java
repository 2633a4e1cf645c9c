package dev.thaw.proxy.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.Address;
import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.StubTopics;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.proxy.config.Config;
import dev.thaw.proxy.config.ConfigException;
import dev.thaw.proxy.http.HttpServer;
import dev.thaw.proxy.log.ThrottledLog;
import dev.thaw.proxy.relay.ProxySettings;
import dev.thaw.proxy.relay.Relay;
import dev.thaw.proxy.route.Archives;
import dev.thaw.proxy.route.Incidents;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.catalog.Catalogs;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.schedule.ArchiveService;
import dev.thaw.storage.source.Access;
import dev.thaw.storage.source.TopicTable;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running proxy. */
public final class Server implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Server.class);
  private static final Duration FIRST_TRY = Duration.ofSeconds(5);
  private static final Duration DISCOVER_EVERY = Duration.ofSeconds(2);

  private final ThrottledLog log = new ThrottledLog(Server.class);
  private final Config config;
  private final Admin admin;
  private final ScheduledThreadPoolExecutor background =
      new ScheduledThreadPoolExecutor(1, new DefaultThreadFactory("thaw-cluster", true));
  private final History history;
  private final TableTopics tableTopics;
  private final Relay relay;
  private final HttpServer http;
  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private @Nullable ArchiveService archiving;

  private Server(Config config) {
    this.config = config;
    this.admin = config.kafka().newAdmin();
    this.history =
        new History(config.catalog(), config.replay(), Access.serving(config.registry()));
    List<ServedTopic> tables =
        config.topics().named().stream().filter(ServedTopic::isTableTopic).toList();
    StubTopics stubs = new StubTopics(admin, !tables.isEmpty());
    this.tableTopics = new TableTopics(tables, stubs, history, background, log);
    Gauge.builder("thaw.cold.memory", this, Server::coldMemory).baseUnit("bytes").register(meters);
    Archives archives =
        new Archives(
            name -> config.topics().served(name).filter(topic -> !stubs.holdsData(name)),
            history,
            new TopicDirectory(admin),
            new LeaderOffsets(admin, background),
            stubs,
            new Incidents(meters));
    this.relay = new Relay(config.proxy(), config.kafka().bootstrap(), archives);
    this.http = new HttpServer(meters);
  }

  /**
   * Returns once the ports are open, whether or not brokers and tables could be reached.
   *
   * @param archive whether to run the archiver too. It has connections and threads of its own, so
   *     its troubles are not the proxy's.
   */
  public static Server start(Config config, boolean archive) {
    if (config
        .kafka()
        .properties()
        .getOrDefault("security.protocol", "")
        .toUpperCase(Locale.ROOT)
        .contains("SSL")) {
      throw new ConfigException(
          config.file()
              + ": the proxy reaches brokers without TLS, so security.protocol must be PLAINTEXT or"
              + " SASL_PLAINTEXT");
    }
    Server server = new Server(config);
    try {
      server.open(archive && config.topics().archivesAny());
      return server;
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  /** The bytes that cold reads hold now. */
  public long coldMemory() {
    return history.memoryUsed();
  }

  @Override
  public void close() {
    if (archiving != null) {
      archiving.close();
    }
    relay.close();
    http.close();
    admin.close(Duration.ZERO);
    // Questions that are queued must still run and fail, or their reads never end.
    background.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    background.shutdown();
    history.close();
  }

  /** So that a first start does not begin with an error about the missing file. */
  private void createCatalog() {
    try {

      Catalogs.createIfMissing(config.catalog());
    } catch (RuntimeException e) {
      LOG.debug("The archiver will report this", e);
    }
  }

  private void open(boolean archive) {
    if (archive) {
      createCatalog();
    }
    List<CompletableFuture<?>> loads = new ArrayList<>(List.of(tableTopics.start()));
    for (ServedTopic topic : config.topics().named()) {
      if (!topic.isTableTopic()) {
        loads.add(
            firstLoad(
                topic.source(), archive && config.topics().archived(topic.name()).isPresent()));
        topic.earlier().ifPresent(table -> loads.add(firstLoad(table, false)));
      }
    }
    CompletableFuture<?> tables =
        CompletableFuture.allOf(loads.toArray(CompletableFuture<?>[]::new))
            .completeOnTimeout(null, FIRST_TRY.toMillis(), MILLISECONDS);
    Collection<Node> brokers = brokers().join();
    tables.join();
    for (Node broker : brokers) {
      if (config.proxy().port(broker.id()).isEmpty()) {
        throw new ConfigException(config.file() + ": " + ProxySettings.outsideNodeIds(broker.id()));
      }
      openPort(broker).join();
    }
    relay.openBootstrapPort().join();
    http.open(config.http()).join();
    discoverLater();
    if (archive) {
      archiving = Archiving.start(config, new ArchiveMeters(meters));
    }
  }

  private CompletableFuture<?> firstLoad(TopicTable table, boolean isAboutToBeCreated) {
    return history
        .track(table)
        .refresh()
        .handle(
            (view, failure) -> {
              if (failure == null && view.isEmpty() && !isAboutToBeCreated) {
                LOG.warn(
                    "Table {} does not exist, so reads of {} below Kafka's log start will wait for"
                        + " it",
                    table.id(),
                    table.topic());
              }
              return table;
            });
  }

  /** A replica must listen for a new broker although no client has asked it for Metadata. */
  private void discoverLater() {
    background.schedule(
        () ->
            brokers()
                .thenAcceptAsync(
                    brokers -> {
                      for (Node broker : brokers) {
                        openPort(broker).exceptionally(failure -> warn(broker.id(), failure));
                      }
                      discoverLater();
                    },
                    background),
        DISCOVER_EVERY.toMillis(),
        MILLISECONDS);
  }

  private CompletableFuture<Collection<Node>> brokers() {
    return admin
        .describeCluster(new DescribeClusterOptions().timeoutMs((int) FIRST_TRY.toMillis()))
        .nodes()
        .toCompletionStage()
        .toCompletableFuture()
        .exceptionally(
            failure -> {
              if (!background.isShutdown()) {
                log.warn(
                    config.kafka(),
                    "Cannot reach {}, and will keep trying: {}",
                    config.kafka(),
                    Causes.describe(failure));
              }
              return List.of();
            });
  }

  private CompletableFuture<Boolean> openPort(Node broker) {
    return relay
        .openBrokerPort(broker.id(), new Address(broker.host(), broker.port()))
        .thenApply(channel -> true);
  }

  private boolean warn(int nodeId, Throwable failure) {
    log.warn(nodeId, "Cannot serve broker {}: {}", nodeId, Causes.describe(failure));
    return false;
  }
}
