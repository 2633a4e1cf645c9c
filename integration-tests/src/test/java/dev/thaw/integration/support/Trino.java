package dev.thaw.integration.support;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.util.JsonUtil;

/** A real Trino server of one node, with the Iceberg connector alone. */
public final class Trino implements AutoCloseable {
  private final int port = FreePorts.take(1);
  private final HttpClient http = HttpClient.newHttpClient();
  private final ChildProcess server;

  /** Its catalog {@code thaw} is the REST catalog at that address, as in the manual. */
  public Trino(Path folder, String catalogUri) throws IOException {
    Path home = InstalledTools.at("THAW_TEST_TRINO");
    Path plugins = Files.createDirectories(folder.resolve("plugin"));
    Files.createSymbolicLink(plugins.resolve("iceberg"), home.resolve("plugin/iceberg"));
    Path catalogs = Files.createDirectories(folder.resolve("catalog"));
    Files.writeString(
        catalogs.resolve("thaw.properties"),
        """
        connector.name=iceberg
        iceberg.catalog.type=rest
        iceberg.rest-catalog.uri=%s
        """
            .formatted(catalogUri));
    Path config =
        Files.writeString(
            folder.resolve("config.properties"),
            """
            node.environment=test
            node.bind-ip=127.0.0.1
            node.internal-address=127.0.0.1
            http-server.http.port=%d
            http-server.log.enabled=false
            discovery.uri=http://127.0.0.1:%1$d
            plugin.dir=%s
            catalog.config-dir=%s
            query.max-run-time=2m
            """
                .formatted(port, plugins, catalogs));
    server =
        Programs.java(
            home.resolve("lib"),
            List.of(
                "-Dconfig=" + config,
                "-Djdk.attach.allowAttachSelf=true",
                "io.trino.server.TrinoServer"));
  }

  /** Waits until Trino can scan {@code table}, which is any table of the catalog that has rows. */
  public void awaitStart(String table) {
    await()
        .atMost(Duration.ofMinutes(3))
        .until(() -> !server.process().isAlive() || server.stderr().contains("SERVER STARTED"));
    assertThat(server.process().isAlive()).as(server::stderr).isTrue();
    // Trino learns only every five seconds which nodes have a catalog. Until then it lists tables
    // and reads its system tables, but has no worker for a scan.
    await()
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptionsMatching(
            e -> String.valueOf(e.getMessage()).contains("No nodes available"))
        .until(() -> !sql("SELECT * FROM " + table).isEmpty());
  }

  /** Each row as text, with spaces between the columns. */
  public List<String> sql(String query) throws IOException, InterruptedException {
    List<String> rows = new ArrayList<>();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/v1/statement"))
            .POST(HttpRequest.BodyPublishers.ofString(query));
    while (true) {
      request.header("X-Trino-User", "test").header("X-Trino-Catalog", "thaw");
      JsonNode reply =
          JsonUtil.mapper()
              .readTree(http.send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
      if (reply.has("error")) {
        throw new IllegalStateException(query + ": " + reply.get("error"));
      }
      reply
          .path("data")
          .forEach(row -> rows.add(row.valueStream().map(Trino::text).collect(joining(" "))));
      if (!reply.has("nextUri")) {
        return rows;
      }
      request = HttpRequest.newBuilder(URI.create(reply.get("nextUri").asText()));
    }
  }

  private static String text(JsonNode cell) {
    return cell.isContainerNode() ? cell.toString() : cell.asText();
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
