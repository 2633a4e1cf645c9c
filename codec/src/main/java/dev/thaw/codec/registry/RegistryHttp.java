package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/** Sends requests to a registry with its credentials. Thread-safe. */
public final class RegistryHttp {
  private final HttpCalls calls;
  private final Optional<RegistryLogin> authorization;
  private final Map<String, String> headers;

  public RegistryHttp(
      Optional<RegistryLogin> authorization,
      Map<String, String> headers,
      Optional<SSLContext> tls,
      Duration timeout) {
    calls = new HttpCalls(tls, timeout);
    this.authorization = authorization;
    this.headers = headers;
  }

  static HttpRequest.Builder request(String url, String accepted) {
    return HttpRequest.newBuilder(URI.create(url)).header("Accept", accepted);
  }

  /** For one part of a path, or one value of a query. */
  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  RegistryAnswer ask(HttpRequest.Builder request) throws IOException {
    headers.forEach(request::setHeader);
    if (authorization.isEmpty()) {
      return calls.send(request);
    }
    String sent = authorization.get().header();
    RegistryAnswer answer = calls.send(request.setHeader("Authorization", sent));
    // A token can be revoked before its time.
    return answer.status() == 401 && authorization.get().discard(sent)
        ? calls.send(request.setHeader("Authorization", authorization.get().header()))
        : answer;
  }
}
