package dev.thaw.demo;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.thaw.app.cli.Main;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.InstalledTools;
import dev.thaw.testkit.Minio;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real PySpark runs the shipped notebook on the real demo. It needs the demo's ports free. */
@Tag("external")
class NotebookTest {
  private static final Path NOTEBOOK = Path.of("../docker/notebooks/thaw.ipynb").toAbsolutePath();
  private static final JsonMapper JSON = new JsonMapper();

  @TempDir static Path folder;
  private static ChildProcess demo;
  @AutoClose private static Minio store;

  /** A row of the notebook's cells that count transactions. */
  private record Extent(long records, long first, long last) {
    static Extent of(List<String> row) {
      return new Extent(number(row, 1), number(row, 2), number(row, 3));
    }
  }

  @BeforeAll
  static void start() throws IOException {
    demo = ChildProcess.java(DemoCommand.class, "--dir", demoFolder().path().toString());
    store = new Minio(folder);
    demo.awaitOutput("Thaw is ready");
  }

  @AfterAll
  static void stopDemo() throws IOException {
    demo.close();
  }

  @Test
  void withItsDefaultsEachCellShowsWhatItsTextSays() throws Exception {
    assertThat(JSON.readTree(NOTEBOOK.toFile()).findValues("outputs")).allMatch(JsonNode::isEmpty);
    awaitFirstTrim();

    JsonNode cells = run(List.of());

    assertThat(rows(cells, "namespaces"))
        .containsExactlyInAnyOrder(
            List.of("coldset"), List.of("hotset"), List.of("merged"), List.of("latest"));
    assertThat(rows(cells, "tables"))
        .extracting(row -> row.get(1))
        .containsExactlyInAnyOrder("accounts", "balances", "branches", "customers", "transactions");
    assertThat(rows(cells, "places")).containsExactly(List.of("0", "1000000", "10000", "50"));

    List<Extent> extents = rows(cells, "transactions").stream().map(Extent::of).toList();
    Extent cold = extents.get(0);
    Extent hot = extents.get(1);
    Extent merged = extents.get(2);
    Extent refreshed = Extent.of(rows(cells, "refresh").get(0));
    assertThat(List.of(cold, hot, merged, refreshed))
        .allMatch(extent -> extent.records == extent.last - extent.first + 1);
    assertThat(List.of(cold.first, merged.first, refreshed.first)).containsOnly(0L);
    assertThat(hot.first).isPositive();
    assertThat(merged.last).isGreaterThanOrEqualTo(cold.last).isLessThan(refreshed.last);

    List<List<String>> joined = rows(cells, "join").stream().map(row -> row.subList(0, 5)).toList();
    assertThat(joined)
        .hasSize(5)
        .allMatch(row -> number(row, 0) > BankData.TRANSACTIONS, "made since the demo started")
        .containsExactlyInAnyOrderElementsOf(
            joinByThawSql(joined.stream().map(row -> row.get(0)).collect(joining(", "))));

    List<List<String>> travel = rows(cells, "travel");
    assertThat(travel.get(0)).containsExactly("then", "500000", "2024-12-13 05:19:00");
    assertThat(number(travel.get(1), 1)).isGreaterThan(BankData.TRANSACTIONS);
  }

  @Test
  void theEnvironmentNamesAnotherCatalogItsTokenAndItsObjectStore() throws Exception {
    int httpPort = FreePorts.take(7);
    // By name, since the SDK puts no bucket in front of an IP address anyway.
    String endpoint = "http://" + store.address().replace("127.0.0.1", "localhost");
    Path config =
        Files.writeString(
            folder.resolve("s3.yaml"),
            """
            kafka: {bootstrap: "%s"}
            http: {listen: "127.0.0.1:%d"}
            proxy: {listen: "127.0.0.1:%d"}
            sql: {token: open-sesame}
            catalog:
              type: jdbc
              uri: jdbc:sqlite:s3/catalog.db
              warehouse: s3://warehouse/lake
              io-impl: org.apache.iceberg.aws.s3.S3FileIO
              client.region: us-east-1
              s3.endpoint: %s
              s3.path-style-access: true
              s3.access-key-id: %s
              s3.secret-access-key: %s
            topics: [{name: accounts, source: kafka, value: json}]
            """
                .formatted(
                    DemoPorts.BROKER,
                    httpPort,
                    httpPort + 1,
                    endpoint,
                    Minio.USER,
                    Minio.PASSWORD));
    try (ChildProcess thaw = serveWithS3(config)) {

      awaitHealth(thaw, "http://127.0.0.1:%d/metrics".formatted(httpPort));

      JsonNode cells =
          run(
              List.of(
                  "THAW_CATALOG_URI=http://127.0.0.1:%d/iceberg".formatted(httpPort),
                  "THAW_CATALOG_TOKEN=open-sesame",
                  "AWS_ENDPOINT_URL=" + endpoint,
                  "AWS_ACCESS_KEY_ID=" + Minio.USER,
                  "AWS_SECRET_ACCESS_KEY=" + Minio.PASSWORD),
              "show('SELECT count(DISTINCT account_id), left(min(_file), 19) FROM"
                  + " merged.accounts')");

      assertThat(rows(cells, "code")).containsExactly(List.of("10000", "s3://warehouse/lake"));
    }
  }

  private static ChildProcess serveWithS3(Path config) throws IOException {
    return new ChildProcess(
        List.of(
            InstalledTools.ofJdk("java"),
            "-XX:TieredStopAtLevel=1",
            "-Daws.disableEc2Metadata=true",
            "-cp",
            System.getProperty("java.class.path")
                + File.pathSeparator
                + tools().resolve("s3")
                + "/*",
            Main.class.getName(),
            "serve",
            "--config",
            config.toString()));
  }

  private static void awaitHealth(ChildProcess server, String url) {
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptionsInstanceOf(IOException.class)
        .failFast(() -> assertThat(server.process().isAlive()).as(server.stderr()).isTrue())
        .untilAsserted(() -> URI.create(url).toURL().openStream().close());
  }

  private static DemoFolder demoFolder() {
    return new DemoFolder(folder.resolve("my demo"));
  }

  private static void awaitFirstTrim() {
    TopicPartition partition = new TopicPartition("transactions", 0);
    try (Admin admin = ThawConfig.load(demoFolder().config()).kafka().newAdmin()) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(
              () -> admin.listOffsets(Map.of(partition, OffsetSpec.earliest())).all().get(),
              starts -> starts.get(partition).offset() > 0);
    }
  }

  /** In an environment with nothing else, so that the caller's own settings cannot get in. */
  private static JsonNode run(List<String> variables, String... code) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "-i",
                "PATH=" + tools().resolve("bin") + ":" + System.getenv("PATH"),
                "JAVA_HOME=" + System.getProperty("java.home"),
                "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
                "AWS_EC2_METADATA_DISABLED=true",
                "SPARK_LOCAL_IP=127.0.0.1",
                "SPARK_LOCAL_DIRS=" + folder,
                "PYSPARK_SUBMIT_ARGS=--master local[2] -c spark.ui.enabled=false pyspark-shell",
                "THAW_SPARK_JARS=%s,%s"
                    .formatted(
                        jar(InstalledTools.at("THAW_TEST_SPARK"), "iceberg-spark-runtime"),
                        jar(tools().resolve("s3"), "iceberg-aws-bundle"))));
    command.addAll(variables);
    command.add(tools().resolve("bin/python").toString());
    command.add(Path.of(NotebookTest.class.getResource("run_notebook.py").toURI()).toString());
    command.add(NOTEBOOK.toString());
    command.addAll(List.of(code));
    return outputOf(new ChildProcess(command));
  }

  private static Path jar(Path jars, String name) throws IOException {
    try (Stream<Path> all = Files.list(jars)) {
      return all.filter(jar -> jar.getFileName().toString().startsWith(name))
          .findAny()
          .orElseThrow();
    }
  }

  /** An environment with PySpark, and Iceberg's jars for S3 in {@code s3}. */
  private static Path tools() {
    return InstalledTools.at("THAW_TEST_NOTEBOOK");
  }

  private static List<List<String>> joinByThawSql(String ids) throws Exception {
    String query =
        """
        SELECT transaction_id, amount_cents, type, email, city FROM transactions
        JOIN accounts USING (account_id) JOIN customers USING (customer_id)
        JOIN branches USING (branch_id) WHERE transaction_id IN (%s)
        """
            .formatted(ids);
    String dir = demoFolder().path().toString();
    return outputOf(ChildProcess.java(DemoCommand.class, "sql", query, "--dir", dir, "--json"))
        .path("rows")
        .valueStream()
        .map(row -> row.valueStream().map(JsonNode::asText).toList())
        .toList();
  }

  private static JsonNode outputOf(ChildProcess child) throws Exception {
    try (child) {
      assertThat(child.exitCode()).as(child.stderr()).isZero();
      return JSON.readTree(child.stdout());
    }
  }

  /** Of the table that a cell showed, without its heading. */
  private static List<List<String>> rows(JsonNode cells, String id) {
    return cells
        .required(id)
        .asText()
        .lines()
        .filter(line -> line.startsWith("|"))
        .skip(1)
        .map(line -> Stream.of(line.substring(1).split("\\|")).map(String::strip).toList())
        .toList();
  }

  private static long number(List<String> row, int column) {
    return Long.parseLong(row.get(column));
  }
}
