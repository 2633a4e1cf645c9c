package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.app.server.ProxyServer;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.table.catalog.CatalogFactory;
import dev.thaw.storage.table.catalog.SyncingFileIO;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StorageFaults;
import dev.thaw.testkit.TestTopic;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;

/** Thaw in this JVM, run from a config file as a user would write it. */
public final class TestThaw implements AutoCloseable {
  public static final String TRIM = "archive: {trim-kafka: {keep-records: 0}}";
  public static final String KEEP = "archive: {}";

  public final StorageFaults faults = new StorageFaults();
  public final Path folder;
  private final int httpPort = FreePorts.take(7);
  public final int port = httpPort + 1;
  private final List<String> topics = new ArrayList<>();
  private String bootstrap;
  private Map<String, Object> properties = Map.of();
  private Map<String, Object> catalogKeys = Map.of();
  private String extra = "";
  private String httpKeys = "";
  private String proxyKeys = "";
  private boolean watchStorage = true;
  private ProxyServer server;

  public TestThaw(Path folder, String bootstrap) {
    this.folder = folder;
    this.bootstrap = bootstrap;
  }

  public TestThaw topic(TestTopic topic, String settings) {
    return entry("name: %s, %s".formatted(topic.name(), settings));
  }

  public TestThaw entry(String keys) {
    topics.add("{" + keys + "}");
    return this;
  }

  public TestThaw kafka(String newBootstrap, Map<String, Object> newProperties) {
    bootstrap = newBootstrap;
    properties = newProperties;
    return this;
  }

  public TestThaw with(String yaml) {
    extra = yaml;
    return this;
  }

  public TestThaw httpKeys(String keys) {
    httpKeys = ", " + keys;
    return this;
  }

  public TestThaw proxyKeys(String keys) {
    proxyKeys = ", " + keys;
    return this;
  }

  public ThawConfig config() {
    return ThawConfig.load(configFile("thaw.yaml"));
  }

  /** Writes the running proxy's own file, which nothing else here changes. */
  public Path saveServedConfig() {
    return configFile("served.yaml");
  }

  public void drain() {
    server.drain();
  }

  public String catalogUri() {
    return url("/iceberg");
  }

  public String url(String path) {
    return "http://127.0.0.1:" + httpPort + path;
  }

  /** For a child process, which cannot reach this JVM's faults. */
  public String plainConfigFile() {
    watchStorage = false;
    return configFile("thaw.yaml").toString();
  }

  /** Archives every topic, and requires that all went well. */
  public TestThaw archive() {
    assertThat(archiveFaults()).isEmpty();
    return this;
  }

  public List<String> archiveFaults() {
    List<String> found = new ArrayList<>();
    ArchiverSetup.once(
        config(),
        new ArchiverContext.Listener() {},
        (topic, report) -> found.addAll(report.faults()));
    return found;
  }

  public TestThaw start() {
    server = ProxyServer.start(ThawConfig.load(saveServedConfig()), false);
    return this;
  }

  /** As {@code thaw serve} does without {@code --no-archive}. */
  public TestThaw startWithArchiver() {
    server = ProxyServer.start(ThawConfig.load(saveServedConfig()), true);
    return this;
  }

  /** Runs a command with this config, in a process of its own. */
  public ChildProcess command(String... arguments) throws IOException {
    return ChildProcess.java(
        Main.class,
        Stream.concat(Stream.of(arguments), Stream.of("--config", plainConfigFile()))
            .toArray(String[]::new));
  }

  /** A command's exit code, and what it printed to either stream. */
  public record Ran(int exitCode, String output) {}

  /** Runs a command with this config in this JVM, which is much quicker. */
  public Ran run(String... arguments) {
    PrintStream out = System.out;
    PrintStream err = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    try (PrintStream both = new PrintStream(printed, true, UTF_8)) {
      System.setOut(both);
      System.setErr(both);
      int exitCode =
          Main.commandLine()
              .execute(
                  Stream.concat(
                          Stream.of(arguments),
                          Stream.of("--config", configFile("thaw.yaml").toString()))
                      .toArray(String[]::new));
      return new Ran(exitCode, printed.toString(UTF_8));
    } finally {
      System.setOut(out);
      System.setErr(err);
    }
  }

  /** Further properties of the catalog. */
  public TestThaw catalogKeys(Map<String, Object> keys) {
    catalogKeys = keys;
    return this;
  }

  /** Forgets the entries of {@code topics:}, so that others can be given. */
  public TestThaw reconfigure() {
    topics.clear();
    return this;
  }

  /** By Iceberg's own reader, in the order of partitions and offsets. */
  public List<Record> rows(TestTopic topic) throws IOException {
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table(topic)).build()) {
      return StreamSupport.stream(rows.spliterator(), false)
          .sorted(
              Comparator.comparing((Record row) -> (Integer) row.getField("kafka_partition"))
                  .thenComparing(row -> (Long) row.getField("kafka_offset")))
          .toList();
    }
  }

  public String bootstrap() {
    return "127.0.0.1:" + port;
  }

  public int brokerPort(int nodeId) {
    return port + 1 + nodeId;
  }

  /** A bare connection to broker 1 through Thaw. */
  public KafkaSocket wire() throws IOException {
    return new KafkaSocket(brokerPort(1));
  }

  public List<SeenRecord> read(TestTopic topic) {
    return Clients.readAll(bootstrap(), topic, Map.of());
  }

  /** A consumer of partition 0 that stands at {@code offset}. */
  public org.apache.kafka.clients.consumer.Consumer<byte[], byte[]> consumerAt(
      TestTopic topic, long offset, Map<String, ?> settings) {
    var consumer = Clients.consumer(bootstrap(), settings);
    consumer.assign(List.of(topic.partition(0)));
    consumer.seek(topic.partition(0), offset);
    return consumer;
  }

  public Table table(TestTopic topic) {
    return catalog().loadTable(tableId(topic));
  }

  public Catalog newCatalog() {
    return CatalogFactory.openOrCreate(config().catalog());
  }

  public Catalog catalog() {
    return CatalogFactory.open(config().catalog());
  }

  public static TableIdentifier tableId(TestTopic topic) {
    return TableIdentifier.of("coldset", topic.name().replace('-', '_'));
  }

  public String http(String path) throws IOException {
    try (InputStream in = URI.create(url(path)).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  public double metric(String name, TestTopic topic) throws IOException {
    return metric("%s{topic=\"%s\"}".formatted(name, topic.name()));
  }

  /** {@code series} is a name with its labels, as Prometheus writes them. */
  public double metric(String series) throws IOException {
    String prefix = series + " ";
    return http("/metrics")
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToDouble(line -> Double.parseDouble(line.substring(prefix.length())))
        .sum();
  }

  /** Stops the proxy, which must then have given back every buffer. */
  @Override
  public void close() {
    if (server != null) {
      ProxyServer stopped = server;
      server = null;
      stopped.close();
      await()
          .alias("cold memory is given back")
          .pollDelay(Duration.ZERO)
          .until(() -> stopped.coldMemory() == 0);
    }
  }

  private Path configFile(String name) {
    Map<String, Object> catalog =
        new HashMap<>(
            Map.of(
                "type", "jdbc", "uri", "jdbc:sqlite:catalog/catalog.db", "warehouse", "warehouse"));
    catalog.putAll(catalogKeys);
    if (watchStorage) {
      catalog.putAll(faults.catalogProperties(SyncingFileIO.class));
    }
    try {
      // Moved into place, since a child process may be reading it.
      Path written =
          Files.writeString(
              folder.resolve("thaw.yaml.new"),
              """
              kafka: {bootstrap: "%s", properties: %s}
              proxy: {listen: "%s", max-request-size: 20MiB%s}
              http: {listen: "127.0.0.1:%d"%s}
              catalog: %s
              topics: %s
              %s
              """
                  .formatted(
                      bootstrap,
                      yaml(properties),
                      bootstrap(),
                      proxyKeys,
                      httpPort,
                      httpKeys,
                      yaml(catalog),
                      topics,
                      extra));
      return Files.move(written, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String yaml(Map<String, Object> map) {
    return map.entrySet().stream()
        .map(entry -> "%s: '%s'".formatted(entry.getKey(), entry.getValue()))
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
