package dev.thaw.proxy.doctor;

import dev.thaw.proxy.config.Config;
import dev.thaw.proxy.config.TopicRule;
import dev.thaw.proxy.relay.ProxySettings;
import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.archive.ArchiveSettings;
import dev.thaw.storage.catalog.Catalogs;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.layout.TopicIdentity;
import dev.thaw.storage.source.Access;
import dev.thaw.storage.topic.Answers;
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
 * Goes through brokers, catalog, registry and topics. One that fails hides nothing of the others.
 */
public final class Doctor {
  private final Config config;
  private final Report report;
  private final Admin admin;
  private final Access access;

  private Doctor(Config config, Report report, Admin admin) {
    this.config = config;
    this.report = report;
    this.admin = admin;
    this.access = Access.looking(config.registry());
  }

  /** Returns whether nothing failed. */
  public static boolean examine(Config config, Consumer<String> out) {
    Report report = new Report(out);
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
    report.heading("Catalog");
    Optional<Catalog> catalog = report.attempt(this::catalog);
    config
        .registry()
        .ifPresent(
            registry -> {
              report.heading("Schema registry");
              report.run(
                  () -> {
                    access.encoders().formatOf("thaw-doctor");
                    report.ok("%s answers", registry.url());
                  });
            });
    try (History history = new History(config.catalog(), config.replay(), access)) {
      for (ServedTopic topic : config.topics().served(existing.orElse(Set.of()))) {
        report.heading("Topic " + topic.name());
        Optional<ArchiveSettings> archive =
            config.topics().rule(topic.name()).flatMap(TopicRule::archive);
        Optional<TopicIdentity> live =
            existing.flatMap(names -> new TopicCheck(admin, report, topic).run(archive));
        catalog.ifPresent(
            open ->
                new TableCheck(config.catalog(), open, history, report, topic)
                    .run(live, archive.isPresent()));
      }
      report.heading("SQL");
      new SqlCheck(config, report).run(catalog);
    } finally {
      catalog.ifPresent(Catalogs::close);
    }
  }

  /** Returns the topics that there are. */
  private Set<String> brokers() {
    Collection<Node> brokers;
    try {
      brokers = Answers.get(admin.describeCluster().nodes(), "describe the cluster");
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
            broker.id(), broker.host(), broker.port(), Causes.describe(e));
      }
    }
    return Answers.get(admin.listTopics().names(), "list the topics");
  }

  private Catalog catalog() {
    Catalog catalog = Catalogs.openOrEmpty(config.catalog());
    try {
      String group = config.archiver().findGroup(catalog);
      report.ok(
          catalog instanceof InMemoryCatalog
              ? "%s does not exist yet. Archiving creates it"
              : "%s answers",
          config.catalog());
      if (!group.isEmpty() && config.topics().archivesAny()) {
        report.run(() -> TopicCheck.group(admin, report, group));
      }
      return catalog;
    } catch (RuntimeException e) {
      Catalogs.close(catalog);
      throw new IllegalStateException("cannot read " + config.catalog(), e);
    }
  }
}
