package dev.thaw.app.doctor;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.RouteServices;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.proxy.relay.ProxySettings;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;

/**
 * Checks brokers, catalog, registry, topics and SQL in that order, on the calling thread. A failed
 * check is reported, and skips only the checks that need its result.
 */
public final class Doctor {
  private final ThawConfig config;
  private final DoctorReport report;
  private final Admin admin;

  private Doctor(ThawConfig config, DoctorReport report, Admin admin) {
    this.config = config;
    this.report = report;
    this.admin = admin;
  }

  /** Returns whether nothing failed. */
  public static boolean examine(ThawConfig config, Consumer<String> out) {
    DoctorReport report = new DoctorReport(out);
    report.heading("Config");
    report.run(
        () -> {
          config.requireServable();
          report.ok("%s is valid", config.file());
        });
    config.warnings().forEach(warning -> report.warn("%s", warning));
    Admin admin = config.kafka().newAdmin();
    try {
      new Doctor(config, report, admin).examine();
    } finally {
      admin.close(Duration.ZERO);
    }
    return report.finish();
  }

  private void examine() {
    report.heading("Kafka");
    Optional<Set<String>> existing = report.attempt(this::brokers);
    ContentsReaderFactory readers = ContentsReaderFactory.readOnly(config.registry());
    try (ReplayService replay = new ReplayService(config.catalog(), config.replay(), readers);
        ClaimLog claims =
            new ClaimLog(config.kafka().clientProperties(), admin, config.deployment())) {
      HistoryCheck historyCheck =
          new HistoryCheck(config, new ClaimCheck(admin, claims, replay), report);
      existing.ifPresent(historyCheck::access);
      examine(existing, replay, historyCheck);
    }
  }

  private void examine(
      Optional<Set<String>> existing, ReplayService replay, HistoryCheck historyCheck) {
    report.heading("Catalog");
    Optional<Catalog> catalog = report.attempt(this::catalog);
    if (config.registry().isPresent()) {
      report.heading("Schema registry");
      report.run(
          () -> {
            new SchemaRegistry(config.registry()).probe();
            report.ok("%s answers", config.registry().get().url());
          });
    }
    try (RouteServices services = RouteServices.readOnly(config)) {
      for (ServedTopic topic : config.topics().served(existing.orElse(Set.of()))) {
        report.heading("Topic " + topic.name());
        Optional<ArchivedTopic> wanted = config.topics().archived(topic.name());
        Optional<ArchiveSettings> archive =
            wanted
                .filter(found -> existing.isEmpty() || !isSkipped(found))
                .map(ArchivedTopic::settings);
        Optional<TopicIdentity> live =
            existing.flatMap(names -> new TopicCheck(admin, report, topic).run(archive));
        if (existing.isPresent() && topic.hasStandIn()) {
          report.run(() -> services.checkTableTopic(topic.name()));
        }
        catalog.ifPresent(
            open ->
                new TableCheck(config.catalog(), open, replay, report, topic)
                    .run(live, archive.isPresent()));
        if (live.isPresent() && archive.isPresent() && wanted.orElseThrow().columns().isTyped()) {
          new ColumnsCheck(config, admin, report).run(wanted.orElseThrow(), catalog);
        }
        if (archive.isPresent() && wanted.orElseThrow().latest().isPresent()) {
          catalog.ifPresent(
              open -> new LatestCheck(config, report).run(wanted.orElseThrow(), open));
        }
        historyCheck.listed(topic);
        if (live.isPresent() && catalog.isPresent() && exists(catalog.get())) {
          historyCheck.deletedKeys(topic, live.get(), catalog.get());
        }
      }
      if (existing.isPresent() && !config.topics().filtered().isEmpty()) {
        new FilterCheck(config, admin, report).run(services);
      }
      historyCheck.unlisted();
      report.heading("SQL");
      new SqlCheck(config, report).run(catalog);
    } finally {
      catalog.ifPresent(CatalogFactory::close);
    }
  }

  private boolean isSkipped(ArchivedTopic topic) {
    boolean isSkipped = report.attempt(() -> !topic.isEligible(admin)).orElse(false);
    if (isSkipped) {
      report.warn("it %s", ArchivedTopic.SKIPPED);
    }
    return isSkipped;
  }

  /** Checks the brokers, and returns the names of their topics. */
  private Set<String> brokers() {
    Collection<Node> brokers;
    try {
      brokers = AdminFutures.get(admin.describeCluster().nodes(), "describe the cluster");
    } catch (RuntimeException e) {
      throw new IllegalStateException(
          "cannot reach %s. Check kafka.bootstrap and kafka.properties".formatted(config.kafka()),
          e);
    }
    report.ok("%s answers. Brokers: %d", config.kafka(), brokers.size());
    for (Node broker : brokers) {
      if (!config.proxy().reaches(broker.id())) {
        report.fail("%s", ProxySettings.outsideNodeIds(broker.id()));
      }
      try (Socket socket = new Socket()) {
        socket.connect(new InetSocketAddress(broker.host(), broker.port()), 5000);
      } catch (IOException e) {
        report.fail(
            "cannot reach broker %d at %s:%d, the address that it advertises: %s",
            broker.id(), broker.host(), broker.port(), ErrorCauses.describe(e));
      }
    }
    return AdminFutures.get(admin.listTopics().names(), "list the topics");
  }

  private Catalog catalog() {
    Catalog catalog = CatalogFactory.openOrEmpty(config.catalog());
    try {
      String group = config.archiver().findGroup(catalog);
      report.ok(
          !exists(catalog) ? "%s does not exist yet. Archiving creates it" : "%s answers",
          config.catalog());
      if (!group.isEmpty() && config.topics().archivesAny()) {
        report.run(() -> TopicCheck.group(admin, report, group));
      }
      return catalog;
    } catch (RuntimeException e) {
      CatalogFactory.close(catalog);
      throw new IllegalStateException("cannot read " + config.catalog(), e);
    }
  }

  /** An empty catalog in memory takes the place of one that archiving has yet to create. */
  private static boolean exists(Catalog catalog) {
    return !(catalog instanceof InMemoryCatalog);
  }
}
