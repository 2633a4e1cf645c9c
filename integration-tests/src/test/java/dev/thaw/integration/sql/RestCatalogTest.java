package dev.thaw.integration.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.app.http.rest.RestCatalog;
import dev.thaw.app.server.SqlViews;
import dev.thaw.integration.security.Certificates;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.proxy.tls.TlsFiles;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.rest.responses.ErrorResponseParser;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The REST protocol, and who may see what. */
class RestCatalogTest extends SqlFixture {
  private static final String TOKEN = "open-sesame";

  @Test
  void theNamespacesListOnlyWhatIsListedAndExists() {
    TestTopic both = kafka.newTopic("listed", 1).append(1);
    TestTopic hot = kafka.newTopic("listed", 1);
    TestTopic optedOut = kafka.newTopic("listed", 1).append(1);
    TestTopic unlisted = kafka.newTopic("unlisted", 1);
    LakeTable.create(thaw.newCatalog(), "lake.Branches", TestSchemas.of("id int"))
        .append(List.of(Map.of("id", 7)));
    LakeTable.create(thaw.catalog(), "lake.secrets", TestSchemas.of("id int"));
    String tableTopic = "offices-" + UUID.randomUUID();
    thaw.topic(hot, "source: kafka, sql: {name: Accounts}")
        .topic(optedOut, "archive: {}, sql: false")
        .entry(
            "name: %s, source: table, table: lake.Branches, sql: {name: offices}"
                .formatted(tableTopic))
        .entry("pattern: '%s|%s', archive: {}".formatted(both.name(), optedOut.name()))
        .with("tables: [lake.Branches, {name: missing}]")
        .archive();
    start();

    assertThat(engine.catalog.listNamespaces())
        .map(Namespace::toString)
        .containsExactly("coldset", "hotset", "merged");
    assertThat(engine.tables("coldset")).containsExactly("branches", Engine.name(both), "offices");
    assertThat(engine.tables("hotset")).containsExactly("accounts", Engine.name(both));
    assertThat(engine.tables("merged"))
        .containsExactly("accounts", "branches", Engine.name(both), "offices");
    assertThat(Engine.select(engine.load("merged.BRANCHES"), "id")).containsExactly("7");
    assertThat(Engine.rows(engine.load("merged.accounts"))).isEmpty();
    assertThat(engine.records("merged", both)).hasSize(1);
    assertThat(KafkaCluster.get(kafka.admin().listTopics().names()))
        .doesNotContain("branches", "Branches", "lake.Branches");
    for (String name :
        List.of(
            "merged." + Engine.name(optedOut),
            "coldset." + Engine.name(optedOut),
            "hotset." + Engine.name(unlisted),
            "lake.secrets",
            "coldset.secrets",
            "coldset.accounts",
            "hotset.branches",
            "merged.missing")) {
      assertThat(engine.catalog.tableExists(TableIdentifier.parse(name))).as(name).isFalse();
      assertThatThrownBy(() -> engine.load(name)).isInstanceOf(NoSuchTableException.class);
    }
    assertThat(engine.catalog.tableExists(TableIdentifier.parse("hotset.accounts"))).isTrue();
    assertThat(engine.load("merged.branches.files")).isInstanceOf(BaseMetadataTable.class);
  }

  @Test
  void aSimilarNameDoesNotLeadToTheTableOfATopicThatOptedOut() {
    TestTopic secret = kafka.newTopic("a.b", 1).append(1);
    thaw.topic(secret, "archive: {}, sql: false").archive();
    TestTopic similar = kafka.create(new NewTopic(secret.name().replace('.', '-'), 1, (short) 1));
    thaw.entry("pattern: '%s'".formatted(similar.name()));
    start();

    for (String view : List.of("coldset", "merged")) {
      assertThatThrownBy(() -> engine.load(view, similar))
          .hasMessageContaining("holds another topic");
    }
    assertThat(engine.records("hotset", similar)).isEmpty();
  }

  @Test
  void listingAnArchiveAsATableDoesNotHideItsTopic() {
    TestTopic topic = kafka.newTopic("twice", 1).append(2);
    thaw.entry("pattern: '%s', archive: {}".formatted(topic.name())).archive();
    topic.append(1);
    thaw.with("tables: [%s]".formatted(Engine.name(topic)));
    start();

    assertThat(engine.records("merged", topic)).isEqualTo(topic.read());
    assertThat(engine.tables("hotset")).containsExactly(Engine.name(topic));
  }

  @Test
  void listsComeInPages() throws Exception {
    Stream.of("a", "b", "c")
        .forEach(
            name ->
                LakeTable.create(thaw.newCatalog(), "coldset." + name, TestSchemas.of("id int")));
    thaw.with("tables: [c, a, b]").start();
    engine = new Engine(thaw, Map.of("rest-page-size", "2"));

    assertThat(engine.tables("merged")).containsExactly("a", "b", "c");
    assertThat(engine.catalog.listNamespaces()).hasSize(3);
    assertThat(json("/namespaces?pageToken=&pageSize=2"))
        .hasToString(
            "{\"namespaces\":[[\"coldset\"],[\"hotset\"]],\"next-page-token\":\"hotset\"}");
    assertThat(json("/namespaces?pageToken=hotset&pageSize=2"))
        .hasToString("{\"namespaces\":[[\"merged\"]],\"next-page-token\":null}");
    assertThat(json("/namespaces?pageSize=2").get("namespaces")).hasSize(3);
    assertThat(json("/namespaces?parent=merged").get("namespaces")).isEmpty();
    assertThat(json("/config").get("endpoints"))
        .hasSize(6)
        .allMatch(endpoint -> endpoint.asText().matches("(GET|HEAD) /v1/.*"));
  }

  @Test
  void errorsHaveTheSpecificationsStatusAndBody() throws Exception {
    thaw.start();
    for (String line :
        List.of(
            "GET /namespaces/nope 404 NoSuchNamespaceException",
            "GET /namespaces/nope/tables 404 NoSuchNamespaceException",
            "GET /namespaces?parent=nope 404 NoSuchNamespaceException",
            "GET /namespaces/merged/tables/..%2F..%2Fx%0A 404 NoSuchTableException",
            "GET /namespaces/merged%1Fx/tables/files 404 NoSuchTableException",
            "GET /namespaces/merged/views 404 NotFoundException",
            "GET /namespaces/a%00b 400 BadRequestException",
            "GET /namespaces?pageToken=&pageSize=0 400 BadRequestException",
            "GET /namespaces/merged/tables/x?snapshots=some 400 BadRequestException",
            "POST /namespaces 403 ForbiddenException",
            "POST /namespaces/coldset/tables/x 403 ForbiddenException",
            "POST /tables/rename 403 ForbiddenException",
            "DELETE /namespaces/coldset/tables/x?purgeRequested=true 403 ForbiddenException")) {
      String[] parts = line.split(" ", -1);
      HttpResponse<String> response =
          send(HttpClient.newHttpClient(), parts[0], thaw.catalogUri() + "/v1" + parts[1]);
      ErrorResponse error = ErrorResponseParser.fromJson(response.body());
      assertThat(List.of(response.statusCode(), error.code()))
          .as(line)
          .containsOnly(Integer.parseInt(parts[2]));
      assertThat(error.type()).as(line).isEqualTo(parts[3]);
    }
    assertThat(raw("HEAD /iceberg/v1/namespaces/merged", "localhost")).startsWith("HTTP/1.1 204");
    assertThat(raw("HEAD /iceberg/v1/namespaces/nope", "localhost"))
        .startsWith("HTTP/1.1 404")
        .endsWith("\r\n\r\n");
    assertThat(raw("GET /iceberg/v1/namespaces/%zz", "localhost")).startsWith("HTTP/1.1 400");
    assertThat(thaw.http("/metrics")).contains("thaw_sql_requests_total{status=\"403\"} 4.0");
  }

  @Test
  void anOutageIsAnErrorToRetryAndColdsetNeedsNoBroker() throws Exception {
    TestTopic topic = kafka.newTopic("outage", 1).append(1);
    thaw.topic(topic, TestThaw.KEEP)
        .archive()
        .kafka(
            "127.0.0.1:" + FreePorts.take(1),
            Map.of("request.timeout.ms", 100, "default.api.timeout.ms", 100));
    try (ViewCatalog views = SqlViews.openPrivate(thaw.config(), thaw.folder.resolve("private"));
        RestCatalog rest =
            new RestCatalog(views, thaw.config().authenticator(), new SimpleMeterRegistry())) {
      Function<String, Integer> status =
          view ->
              rest.answer(
                      new HttpCall(
                          HttpMethod.GET,
                          new QueryStringDecoder(
                              "/iceberg/v1/namespaces/" + view + "/tables/" + Engine.name(topic)),
                          new DefaultHttpHeaders()))
                  .join()
                  .status()
                  .code();
      assertThat(Stream.of("coldset", "hotset", "merged").map(status))
          .containsExactly(200, 503, 503);
    }
  }

  @Test
  void aTopicThatThawMayNotReadIsAnErrorAndNotAnEmptyHotSide() {
    TestTopic topic = kafka.newTopic("denied", 1).append(1);
    thaw.topic(topic, TestThaw.KEEP)
        .archive()
        .kafka(kafka.saslBootstrap(), KafkaCluster.login("mallory"));
    try (ViewCatalog views = SqlViews.openPrivate(thaw.config(), thaw.folder.resolve("private"))) {
      assertThatThrownBy(() -> views.loadTable(TableIdentifier.of("merged", Engine.name(topic))))
          .hasRootCauseInstanceOf(TopicAuthorizationException.class);
    }
  }

  @Test
  void servedTablesCarryNoCredentialsAndCannotBeCleanedUp() throws Exception {
    TestTopic topic = kafka.newTopic("guarded", 1).append(1);
    thaw.topic(topic, TestThaw.KEEP).archive();
    thaw.table(topic)
        .updateProperties()
        .set("s3.secret-access-key", "hush")
        .set("s3.access-key-id", "hush")
        .set("fs.s3.awsAccessKeyId", "hush")
        .set("header.Authorization", "hush")
        .set("kafka.sasl.jaas.config", "hush")
        .set("gcs.private_key", "hush")
        .set("apiKey", "hush")
        .set("comment", "kept")
        .commit();
    start();

    for (String view : List.of("coldset", "hotset", "merged")) {
      JsonNode response = json("/namespaces/%s/tables/%s".formatted(view, Engine.name(topic)));
      assertThat(response.fieldNames())
          .toIterable()
          .containsExactly("metadata-location", "metadata");
      assertThat(response.toString()).doesNotContain("hush");
      assertThat(
              json("/namespaces/%s/tables/%s?snapshots=refs".formatted(view, Engine.name(topic)))
                  .at("/metadata/properties"))
          .isEqualTo(response.at("/metadata/properties"));
      Table table = engine.load(view, topic);
      assertThat(table.properties())
          .containsEntry("gc.enabled", "false")
          .containsEntry("comment", "kept");
      assertThat(table.location().contains("/thaw.scratch/")).isEqualTo(!view.equals("coldset"));
      assertThat(table.locationProvider().newDataLocation("x")).contains("/thaw.scratch/refused/");
    }
    assertThat(json("/config").toString()).doesNotContain("jdbc", "faults.id");
  }

  @Test
  void aTokenIsRequiredOnceItIsSet() throws Exception {
    thaw.with("sql: {token: %s}".formatted(TOKEN)).start();

    for (Map<String, String> wrong :
        List.of(Map.<String, String>of(), Map.of("token", TOKEN + "x"))) {
      assertThatThrownBy(() -> new Engine(thaw, wrong)).isInstanceOf(NotAuthorizedException.class);
    }
    assertThat(raw("GET /iceberg/v1/namespaces", "localhost"))
        .startsWith("HTTP/1.1 401")
        .contains("WWW-Authenticate: Bearer")
        .doesNotContain("hotset");
    engine = new Engine(thaw, Map.of("token", TOKEN));
    assertThat(engine.catalog.listNamespaces()).hasSize(3);
    assertThat(thaw.http("/healthz")).isEqualTo("ok\n");
  }

  @Test
  void withoutATokenItAnswersOnlyUnderALoopbackName() throws IOException {
    thaw.start();

    for (String host : List.of("localhost:1", "127.0.0.1", "[::1]:9190")) {
      assertThat(raw("GET /iceberg/v1/namespaces", host)).startsWith("HTTP/1.1 200");
    }
    assertThat(raw("GET /iceberg/v1/namespaces", "127.0.0.1.example.com"))
        .startsWith("HTTP/1.1 403");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "http: {listen: '0.0.0.0:9190'} | 403 | `sql.token` is not set",
        "http: {listen: 'thaw.example.com:9190'} | 403 | `sql.token` is not set",
        "sql: false | 403 | sql: false",
        "'http: {listen: \"0.0.0.0:9190\"}\nsql: {token: open-sesame}' | 200 | hotset"
      })
  void offLoopbackItIsOffUntilThereIsAToken(String yaml, int status, String text)
      throws IOException {
    ThawConfig config =
        ThawConfig.load(
            Files.writeString(
                thaw.folder.resolve("other.yaml"),
                "kafka: {bootstrap: '%s'}\n%s".formatted(kafka.bootstrap(), yaml)));
    try (ViewCatalog views = SqlViews.openPrivate(config, thaw.folder);
        RestCatalog rest =
            new RestCatalog(views, config.authenticator(), new SimpleMeterRegistry())) {
      HttpReply reply =
          rest.answer(
                  new HttpCall(
                      HttpMethod.GET,
                      new QueryStringDecoder("/iceberg/v1/namespaces"),
                      new DefaultHttpHeaders().add("Authorization", "Bearer " + TOKEN)))
              .join();
      assertThat(reply.status().code()).isEqualTo(status);
      assertThat(reply.body()).contains(text);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "certificate: cert.pem, key: key.pem",
        "key-store: thaw.p12, key-store-password: changeit"
      })
  void thePortCanUseTls(String files) throws Exception {
    Certificates.write(thaw.folder);
    thaw.httpKeys("tls: {%s}".formatted(files)).start();
    SSLContext trusting = SSLContext.getInstance("TLS");
    trusting.init(null, TlsFiles.trust(thaw.folder.resolve("cert.pem"), Optional.empty()), null);
    String config = thaw.catalogUri() + "/v1/config";

    assertThat(
            send(
                    HttpClient.newBuilder().sslContext(trusting).build(),
                    "GET",
                    config.replace("http:", "https:"))
                .statusCode())
        .isEqualTo(200);
    assertThatThrownBy(() -> send(HttpClient.newHttpClient(), "GET", config))
        .isInstanceOf(IOException.class);
  }

  private JsonNode json(String path) throws IOException {
    return new ObjectMapper().readTree(thaw.http("/iceberg/v1" + path));
  }

  private static HttpResponse<String> send(HttpClient client, String method, String url)
      throws Exception {
    // As large as a commit to a wide table.
    HttpRequest.BodyPublisher body =
        method.equals("POST")
            ? HttpRequest.BodyPublishers.ofString(" ".repeat(1 << 20))
            : HttpRequest.BodyPublishers.noBody();
    return client.send(
        HttpRequest.newBuilder(URI.create(url)).method(method, body).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private String raw(String request, String host) throws IOException {
    try (Socket socket =
        new Socket(InetAddress.getLoopbackAddress(), URI.create(thaw.catalogUri()).getPort())) {
      socket
          .getOutputStream()
          .write("%s HTTP/1.1\r\nHost: %s\r\n\r\n".formatted(request, host).getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
