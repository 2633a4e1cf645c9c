package dev.thaw.perf.rig;

import static java.util.stream.Collectors.joining;

import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.testkit.Apicurio;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.Minio;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.util.PropertyUtil;

/** A config file with ports and a catalog of its own. */
public final class ThawDeployment {
  /** Something to find out about a table. */
  public interface TableQuery<T> {
    T ask(Table table) throws IOException;
  }

  private final Path file;
  private final int port = FreePorts.take(4);
  private String bootstrap;
  private String advertised = "127.0.0.1";
  private final List<String> topics = new ArrayList<>();
  private String catalog =
      "catalog: {type: jdbc, uri: 'jdbc:sqlite:catalog.db', warehouse: warehouse}\n";
  private String registry = "";

  public ThawDeployment(BenchmarkRig rig) throws IOException {
    file = rig.newFolder().resolve("thaw.yaml");
    bootstrap = rig.kafka().bootstrap();
    write();
  }

  public void reachKafkaAt(String address) {
    bootstrap = address;
    write();
  }

  /** Puts a link between clients and the proxy. */
  public SlowLink linkToClients() throws IOException {
    int first = FreePorts.take(3);
    advertised = "127.0.0.1:" + first;
    write();
    return new SlowLink(Map.of(first, port + 1, first + 2, port + 3));
  }

  /** Writes the same config for a second proxy, on other ports. */
  public Path configOfReplica() throws IOException {
    return Files.writeString(file.resolveSibling("replica.yaml"), text(FreePorts.take(4)));
  }

  /**
   * Lists every topic that matches, so that its table is loaded only when a consumer asks for it.
   */
  public void serveOnly(String pattern) {
    topics.clear();
    topics.add("{pattern: '%s'}".formatted(pattern));
    write();
  }

  /** Keeps the tables in a MinIO at this address. */
  public void storeIn(String address) {
    catalog =
        Minio.propertiesAt(address).entrySet().stream()
            .map(entry -> "%s: '%s'".formatted(entry.getKey(), entry.getValue()))
            .collect(
                joining(
                    ", ",
                    "catalog: {type: jdbc, uri: 'jdbc:sqlite:catalog.db', warehouse:"
                        + " 's3://warehouse', ",
                    "}\n"));
    write();
  }

  /** Has the catalog set a property of each new table, whatever Thaw asks for. */
  public void createTablesWith(String property, boolean value) {
    catalog = catalog.replace("}\n", ", table-override.%s: %s}\n".formatted(property, value));
    write();
  }

  public void useRegistry(Apicurio server) {
    registry = "schema-registry: {url: '%s'}\n".formatted(server.api());
    write();
  }

  /** From now on Iceberg serves the very records that the broker still has. */
  public void archive(FilledTopic filled) {
    archive(filled.topic(), "watermark: archive-end, archive: {}");
  }

  /** {@code entry} has the topic's keys but for its name. */
  public void add(TestTopic topic, String entry) {
    topics.add("{name: %s, %s}".formatted(topic.name(), entry));
    write();
  }

  /** Adds the topic, and archives it. */
  public void archive(TestTopic topic, String entry) {
    add(topic, entry);
    archiveAgain();
  }

  public void archiveAgain() {
    if (Main.commandLine().execute("archive", "--once", "--config", file.toString()) != 0) {
      throw new IllegalStateException("archiving failed");
    }
  }

  /** Forgets every topic. Their tables stay. */
  public void clear() {
    topics.clear();
    write();
  }

  public ThawConfig config() {
    return ThawConfig.load(file);
  }

  public TableIdentifier tableId(String topic) {
    return config().topics().served(topic).orElseThrow().table();
  }

  /** One of the totals in the summary of a topic's table. */
  public long total(String topic, String property) {
    return withTable(
        topic,
        table -> PropertyUtil.propertyAsLong(table.currentSnapshot().summary(), property, 0));
  }

  public <T> T withTable(String topic, TableQuery<T> query) {
    Catalog open = CatalogFactory.open(config().catalog());
    try {
      return query.ask(open.loadTable(tableId(topic)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      CatalogFactory.close(open);
    }
  }

  private void write() {
    try {
      Files.writeString(file, text(port));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String text(int firstPort) {
    return """
    kafka: {bootstrap: "%s"}
    http: {listen: "127.0.0.1:%d"}
    proxy: {listen: "127.0.0.1:%d", advertise: "%s"}
    %s%stopics: %s
    """
        .formatted(bootstrap, firstPort, firstPort + 1, advertised, catalog, registry, topics);
  }
}
