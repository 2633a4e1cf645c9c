package dev.thaw.app.http.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.app.http.HttpSettings;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Decides who may use the catalog, whose views bypass Kafka's ACLs.
 *
 * @param loopback whether only this machine can reach the port
 */
public record CatalogAuthenticator(boolean enabled, Optional<String> token, boolean loopback) {
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+) *");

  /** Returns the reason if nobody may use the catalog. */
  public Optional<String> closedBecause() {
    if (!enabled) {
      return Optional.of("the config has `sql: false`");
    }
    return token.isEmpty() && !loopback
        ? Optional.of("http.listen is not a loopback address, and `sql.token` is not set")
        : Optional.empty();
  }

  Optional<HttpReply> refusal(HttpCall call) {
    if (closedBecause().isPresent()) {
      return forbidden("The SQL catalog is off: " + closedBecause().get());
    }
    if (token.isPresent()) {
      Matcher given = BEARER.matcher(call.headers().get(HttpHeaderNames.AUTHORIZATION, ""));
      return given.matches()
              && MessageDigest.isEqual(given.group(1).getBytes(UTF_8), token.get().getBytes(UTF_8))
          ? Optional.empty()
          : Optional.of(
              RestJson.error(
                  HttpResponseStatus.UNAUTHORIZED,
                  "NotAuthorizedException",
                  "Set the catalog property `token` to the value of Thaw's `sql.token`"));
    }
    // Without this check, a web page could reach the catalog by pointing its name at loopback.
    String host = call.headers().get(HttpHeaderNames.HOST, "localhost").replaceFirst(":\\d+$", "");
    return HttpSettings.isLoopback(host)
        ? Optional.empty()
        : forbidden(
            "Without `sql.token`, the SQL catalog answers only as localhost or a loopback address");
  }

  /** Leaves out the token. */
  @Override
  public String toString() {
    return closedBecause()
        .map(reason -> "off: " + reason)
        .orElse(token.isPresent() ? "for holders of the token" : "for this machine");
  }

  private static Optional<HttpReply> forbidden(String message) {
    return Optional.of(RestJson.error(HttpResponseStatus.FORBIDDEN, "ForbiddenException", message));
  }
}
