package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Ticker;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gets tokens for a client's credentials, and renews each after four fifths of its lifetime. Error
 * messages quote nothing of the issuer's answer except its error code. Thread-safe.
 */
public final class OAuthTokens implements RegistryLogin {
  /** Assumed if the issuer gives no lifetime. A token that expires sooner is renewed on a 401. */
  private static final long USUAL_LIFE_SECONDS = 300;

  private static final long LONGEST_LIFE_SECONDS = Duration.ofDays(1).toSeconds();

  private final BearerSettings.OAuth settings;
  private final RegistryHttp http;
  private final Ticker ticker;
  private @Nullable String header;
  private long issuedAt;
  private long lifeNanos;

  public OAuthTokens(BearerSettings.OAuth settings, Duration timeout, Ticker ticker) {
    this.settings = settings;
    http = new RegistryHttp(Optional.empty(), Map.of(), settings.tls(), timeout);
    this.ticker = ticker;
  }

  @Override
  public synchronized String header() throws IOException {
    if (header != null && ticker.read() - issuedAt < lifeNanos / 5 * 4) {
      return header;
    }
    try {
      header = renew();
    } catch (IOException e) {
      if (header == null || ticker.read() - issuedAt >= lifeNanos) {
        throw new IOException(
            "no token from %s: %s".formatted(settings.tokenUrl(), e.getMessage()), e);
      }
    }
    return header;
  }

  @Override
  public synchronized boolean discard(String refused) {
    if (refused.equals(header)) {
      header = null;
    }
    return true;
  }

  private String renew() throws IOException {
    long now = ticker.read();
    String form =
        "grant_type=client_credentials"
            + settings.scope().map(scope -> "&scope=" + encode(scope)).orElse("");
    RegistryAnswer answer =
        http.ask(
            HttpRequest.newBuilder(settings.tokenUrl())
                .header("Accept", "application/json")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .header(
                    "Authorization",
                    RegistryLogin.basic(
                        encode(settings.clientId()), encode(settings.clientSecret())))
                .POST(HttpRequest.BodyPublishers.ofString(form)));
    String token = answer.body().path("access_token").asText("");
    if (answer.status() != 200 || !BearerSettings.fitsAHeader(token)) {
      String code = answer.body().path("error").asText("");
      throw new IOException(
          "it answered %d%s. Check schema-registry.oauth"
              .formatted(answer.status(), code.matches("[a-z]+_[a-z_]{1,30}") ? " " + code : ""));
    }
    long seconds = answer.body().path("expires_in").asLong(USUAL_LIFE_SECONDS);
    issuedAt = now;
    lifeNanos = Duration.ofSeconds(Math.max(0, Math.min(seconds, LONGEST_LIFE_SECONDS))).toNanos();
    return "Bearer " + token;
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
