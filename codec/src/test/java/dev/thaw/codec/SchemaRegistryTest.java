package dev.thaw.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaRegistryTest {
  private static final String NO_SUBJECT = "";
  private static final String PASSWORD = "s3cret:é";

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final AtomicLong nanos = new AtomicLong();
  private final int id = registry.register("AVRO", "'int'");

  SchemaRegistryTest() throws IOException {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          500 | {"error_code":50001} | answered 500
          429 | slow down | answered 429
          401 | {"error_code":40101} | username and password
          403 | {"error_code":40301} | username and password
          404 | <html>Not Found</html> | schema-registry.url
          404 | {"error_code":404,"message":"HTTP 404 Not Found"} | schema-registry.url
          302 | elsewhere | schema-registry.url
          200 | <html>Log in</html> | not a schema
          200 | {} | not a schema
          """)
  void onlyTheRegistrysOwnAnswerMakesARecordBad(int status, String body, String hint) {
    TestTable table = new TestTable();
    TestTable.Feed feed =
        table.feed(ColumnSettings.ofValue(PayloadFormat.AVRO), client(Duration.ofSeconds(30)));
    byte[] value = Bytes.framed(id, new byte[] {2});
    registry.handler = exchange -> FakeRegistry.reply(exchange, status, body);

    assertThatThrownBy(() -> feed.add(value))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining(hint);
    registry.handler = registry::lookUp;
    assertThatThrownBy(() -> feed.add(value))
        .as("fails fast")
        .isInstanceOf(RegistryUnavailableException.class);
    assertThat(registry.requests).hasValue(1);
    nanos.addAndGet(Duration.ofSeconds(2).toNanos());

    assertThat(feed.add(value).failed()).isFalse();
    assertThat(feed.add(Bytes.framed(9, new byte[] {2})).values().getField("kafka_error"))
        .isEqualTo("value: the registry has no schema 9");
  }

  @Test
  void aRegistryThatIsGoneIsUnavailable() {
    registry.close();

    assertThatThrownBy(() -> registry.client().find(id, NO_SUBJECT))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining("cannot connect");
  }

  @Test
  void aBodyThatNeverEndsTimesOut() {
    registry.handler = exchange -> exchange.sendResponseHeaders(200, 100);

    assertThatThrownBy(() -> client(Duration.ofMillis(200)).find(id, NO_SUBJECT))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining("no answer");
  }

  @Test
  void aHugeAnswerIsRefused() {
    int huge = registry.register("AVRO", " ".repeat(5 << 20) + "'int'");

    assertThatThrownBy(() -> registry.client().find(huge, NO_SUBJECT))
        .hasMessageContaining("at most 4 MiB");
  }

  @Test
  void theDownloadOfAHugeAnswerIsCutShort() {
    CompletableFuture<Boolean> sentAll = new CompletableFuture<>();
    registry.handler =
        exchange -> {
          try {
            exchange.sendResponseHeaders(200, 0);
            for (int mib = 0; mib < 512; mib++) {
              exchange.getResponseBody().write(new byte[1 << 20]);
            }
            sentAll.complete(true);
          } finally {
            sentAll.complete(false);
          }
        };

    assertThatThrownBy(() -> client(Duration.ofSeconds(30)).find(id, NO_SUBJECT))
        .hasMessageContaining("at most 4 MiB");
    assertThat(sentAll).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(false);
  }

  @Test
  void referencesInACircleEndAndAMissingOneMakesARecordBad() {
    registry.registerReference("a", "JSON", "{}", "b");
    registry.registerReference("b", "JSON", "{}", "a");

    assertThat(
            registry
                .client()
                .find(registry.register("JSON", "{}", "a"), NO_SUBJECT)
                .references()
                .keySet())
        .containsExactly("b", "a");
    assertThatThrownBy(
            () -> registry.client().find(registry.register("JSON", "{}", "c"), NO_SUBJECT))
        .isInstanceOf(BadRecordException.class);
  }

  @Test
  void answersAreRememberedForAWhile() {
    SchemaRegistry client = client(Duration.ofSeconds(30));
    for (int i = 0; i < 3; i++) {
      client.find(id, NO_SUBJECT);
      assertThatThrownBy(() -> client.find(id + 1, NO_SUBJECT))
          .isInstanceOf(BadRecordException.class);
    }
    assertThat(registry.requests).hasValue(2);

    registry.register("AVRO", "'long'");
    nanos.addAndGet(Duration.ofSeconds(11).toNanos());
    assertThat(client.find(id + 1, NO_SUBJECT).text()).isEqualTo("\"long\"");
  }

  @Test
  void aFloodOfRandomIdsIsNotPassedOnAndRealOnesStillAre() {
    SchemaRegistry client = client(Duration.ofSeconds(30));
    new Random(1)
        .ints(5000, 10, Integer.MAX_VALUE)
        .forEach(
            random ->
                assertThatThrownBy(() -> client.find(random, NO_SUBJECT))
                    .isInstanceOf(BadRecordException.class));

    assertThat(registry.requests).hasValueBetween(100, 120);
    assertThat(client.find(id, NO_SUBJECT).format()).isEqualTo(PayloadFormat.AVRO);
  }

  @Test
  void theLoginIsSentAndNeverShown() {
    registry.handler =
        exchange -> {
          if ("Basic dGhhdzpzM2NyZXQ6w6k="
              .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
            registry.lookUp(exchange);
          } else {
            FakeRegistry.reply(exchange, 401, "no");
          }
        };
    RegistrySettings wrong = withLogin(PASSWORD + "!");

    assertThat(new SchemaRegistry(Optional.of(withLogin(PASSWORD))).find(id, NO_SUBJECT).format())
        .isEqualTo(PayloadFormat.AVRO);
    assertThatThrownBy(() -> new SchemaRegistry(Optional.of(wrong)).find(id, NO_SUBJECT))
        .hasMessageContaining("401")
        .hasMessageNotContaining("s3cret");
    assertThat(wrong.toString()).doesNotContain("s3cret");
  }

  @Test
  void tlsNeedsATrustedServerAndCanShowAClientCertificate(@TempDir Path folder) throws Exception {
    char[] password = "secret".toCharArray();
    KeyStore store = KeyStore.getInstance(keyStore(folder).toFile(), password);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, password);
    TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
    trusted.init(store);
    KeyManager[] identity = keys.getKeyManagers();
    TrustManager[] trust = trusted.getTrustManagers();
    HttpsServer server = HttpsServer.create(FakeRegistry.LOOPBACK, 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(context(identity, trust)) {
          @Override
          public void configure(HttpsParameters connection) {
            SSLParameters parameters = getSSLContext().getDefaultSSLParameters();
            parameters.setNeedClientAuth(true);
            connection.setSSLParameters(parameters);
          }
        });

    try (FakeRegistry secure = new FakeRegistry(server)) {
      int secureId = secure.register("AVRO", "'int'");
      Function<SSLContext, WriterSchema> find =
          tls ->
              new SchemaRegistry(
                      Optional.of(
                          new RegistrySettings(
                              secure.url("https"), Optional.empty(), Optional.of(tls))))
                  .find(secureId, NO_SUBJECT);

      assertThat(find.apply(context(identity, trust)).format()).isEqualTo(PayloadFormat.AVRO);
      assertThatThrownBy(() -> find.apply(context(identity, null)))
          .isInstanceOf(RegistryUnavailableException.class)
          .hasMessageContaining("SSL");
      assertThatThrownBy(() -> find.apply(context(null, trust)))
          .isInstanceOf(RegistryUnavailableException.class);
    }
  }

  private static Path keyStore(Path folder) throws Exception {
    Path store = folder.resolve("store.p12");

    try (ChildProcess child =
        new ChildProcess(
            List.of(
                InstalledTools.ofJdk("keytool"),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=registry",
                "-ext",
                "san=ip:127.0.0.1",
                "-storepass",
                "secret",
                "-keystore",
                store.toString()))) {
      assertThat(child.exitCode()).as(child.stderr()).isZero();
    }
    return store;
  }

  private static SSLContext context(KeyManager[] identity, TrustManager[] trust)
      throws GeneralSecurityException {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(identity, trust, null);
    return context;
  }

  private RegistrySettings withLogin(String password) {
    return new RegistrySettings(
        registry.url("http"),
        Optional.of(new RegistrySettings.Login("thaw", password)),
        Optional.empty());
  }

  private SchemaRegistry client(Duration timeout) {
    return new SchemaRegistry(
        Optional.of(RegistrySettings.at(registry.url("http"))), timeout, nanos::get);
  }
}
