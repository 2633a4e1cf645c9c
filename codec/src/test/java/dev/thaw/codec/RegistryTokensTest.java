package dev.thaw.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import dev.thaw.codec.registry.BearerSettings;
import dev.thaw.codec.registry.RegistryApi;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryTokensTest {
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  @AutoClose private final FakeRegistry issuer = new FakeRegistry();
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicInteger issued = new AtomicInteger();
  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final BearerSettings oauth =
      new BearerSettings.OAuth(
          issuer.url("http"), "thaw", "s3cret:+", Optional.of("read schemas"), Optional.empty());
  private volatile String revoked = "";

  RegistryTokensTest() throws IOException {
    issuer.handler = this::issue;
    registry.handler =
        exchange -> {
          String token = exchange.getRequestHeaders().getFirst("Authorization");
          seen.add(token + " " + exchange.getRequestHeaders().getFirst("target-sr-cluster"));
          if (token.matches(revoked)) {
            FakeRegistry.reply(exchange, 401, token);
          } else {
            registry.lookUp(exchange);
          }
        };
  }

  @Test
  void aFixedTokenIsSentWithTheHeadersAndNeverShown() {
    BearerSettings fixed = new BearerSettings.Fixed("s3cret");
    client(fixed).probe();
    revoked = ".*";

    assertThatThrownBy(client(fixed)::probe)
        .hasMessageContaining("401")
        .hasMessageNotContaining("s3cret");
    assertThat(seen).containsExactly("Bearer s3cret lsrc-1", "Bearer s3cret lsrc-1");
    assertThat(List.of(settings(fixed), settings(oauth)).toString()).doesNotContain("s3cret");
  }

  @Test
  void aTokenIsRenewedBeforeItEndsAndOutlastsItsIssuer() {
    SchemaRegistry client = client(oauth);
    for (int seconds : new int[] {0, 79, 2}) {
      pass(seconds);
      client.probe();
    }
    issuer.handler = exchange -> FakeRegistry.reply(exchange, 503, "down");
    pass(90);
    client.probe();
    pass(11);

    assertThatThrownBy(client::probe).hasMessageContainingAll("no token from", "503");
    assertThat(seen)
        .containsExactly(
            "Bearer t1 lsrc-1", "Bearer t1 lsrc-1", "Bearer t2 lsrc-1", "Bearer t2 lsrc-1");
  }

  @Test
  void aRefusedTokenIsReplacedOnce() {
    revoked = "Bearer t1";
    client(oauth).probe();
    assertThat(issued).hasValue(2);

    revoked = ".*";
    assertThatThrownBy(client(oauth)::probe).isInstanceOf(RegistryUnavailableException.class);
    assertThat(issued).hasValue(4);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          400 | {"error":"invalid_client","error_description":"s3cret"} | 400 invalid_client
          400 | {"error":"s3cret"} | answered 400.
          200 | {"access_token":"s3cret\\n"} | answered 200.
          200 | <html>s3cret</html> | schema-registry.oauth
          """)
  void withoutATokenTheTopicWaitsAndNoSecretIsShown(int status, String body, String hint) {
    issuer.handler = exchange -> FakeRegistry.reply(exchange, status, body);

    assertThatThrownBy(() -> client(oauth).find(1, "events-value"))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining(hint)
        .hasMessageNotContaining("s3cret");
    assertThat(seen).isEmpty();
  }

  private void issue(HttpExchange exchange) throws IOException {
    String login = Base64.getEncoder().encodeToString("thaw:s3cret%3A%2B".getBytes(UTF_8));
    boolean isRight =
        exchange.getRequestHeaders().getFirst("Authorization").equals("Basic " + login)
            && new String(exchange.getRequestBody().readAllBytes(), UTF_8)
                .equals("grant_type=client_credentials&scope=read+schemas");
    FakeRegistry.reply(
        exchange,
        isRight ? 200 : 401,
        "{\"access_token\":\"t%d\",\"expires_in\":100}".formatted(issued.incrementAndGet()));
  }

  private void pass(int seconds) {
    nanos.addAndGet(Duration.ofSeconds(seconds).toNanos());
  }

  private RegistrySettings settings(BearerSettings bearer) {
    return new RegistrySettings(
        registry.url("http"),
        Optional.empty(),
        Optional.empty(),
        Optional.of(bearer),
        Map.of("target-sr-cluster", "lsrc-1"),
        new RegistryApi.Confluent(Optional.empty()));
  }

  private SchemaRegistry client(BearerSettings bearer) {
    return new SchemaRegistry(Optional.of(settings(bearer)), Duration.ofSeconds(30), nanos::get);
  }
}
