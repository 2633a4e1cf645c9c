package dev.thaw.integration.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;

/** A table in a folder that can be moved, with the config that archives a topic into it. */
public record KeptTable(Path folder, TestTopic topic, int httpPort, String value, String more) {
  public KeptTable(Path folder, TestTopic topic) {
    this(folder, topic, FreePorts.take(4), "json", "");
  }

  /** The same table, with another setting of {@code value:} and a further line in its config. */
  public KeptTable reading(String newValue, String line) {
    return new KeptTable(folder, topic, httpPort, newValue, line);
  }

  /** Its cluster is long gone, so the copy is told that it belongs to this topic. */
  public KeptTable copiedFrom(Path kept) throws IOException {
    try (Stream<Path> files = Files.walk(kept)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(kept.relativize(file)));
      }
    }
    String cluster = KafkaCluster.get(topic.cluster().admin().describeCluster().clusterId());
    with(
        table -> {
          assertThat(TopicIdentity.of(table).topic()).isEqualTo("orders");
          table
              .updateProperties()
              .set("thaw.cluster-id", cluster)
              .set("thaw.topic", topic.name())
              .set("thaw.topic-id", topic.id().toString())
              .commit();
        });
    return this;
  }

  public void with(Consumer<Table> work) throws IOException {
    with(TableIdentifier.of("coldset", "orders"), work);
  }

  public void with(TableIdentifier id, Consumer<Table> work) throws IOException {
    Catalog catalog = CatalogFactory.open(config("").catalog());
    try {
      work.accept(catalog.loadTable(id));
    } finally {
      CatalogFactory.close(catalog);
    }
  }

  /** {@code keys} are further ones of {@code archive:}. */
  public void archive(String keys) throws IOException {
    List<String> faults = new ArrayList<>();
    ThawConfig config = config(keys);
    ArchiverSetup.once(
        config,
        new ArchiverContext.Listener() {},
        (name, report) -> faults.addAll(report.faults()));
    Files.delete(config.file());
    assertThat(faults).isEmpty();
  }

  public ThawConfig config(String keys) throws IOException {
    return ThawConfig.load(
        Files.writeString(
            folder.resolve("thaw.yaml"),
"""
kafka: {bootstrap: "%s"}
http: {listen: "127.0.0.1:%d"}
proxy: {listen: "127.0.0.1:%d"}
catalog: {type: jdbc, uri: "jdbc:sqlite:catalog.db", warehouse: "kept://warehouse", io-impl: %s, kept.folder: "%s"}
sql: false
topics: [{name: %s, table: orders, value: %s, archive: {trim-kafka: {keep-records: 0}, %s}}]
%s
"""
                .formatted(
                    topic.cluster().bootstrap(),
                    httpPort,
                    httpPort + 1,
                    KeptFileIO.class.getName(),
                    folder.toAbsolutePath(),
                    topic.name(),
                    value,
                    keys,
                    more)));
  }
}
