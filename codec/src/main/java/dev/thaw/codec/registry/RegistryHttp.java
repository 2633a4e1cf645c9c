package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;

/** Sends requests with their credentials, and bounds each answer's time and size. Thread-safe. */
public final class RegistryHttp {
  private final HttpClient http;
  private final Duration timeout;
  private final Optional<RegistryLogin> login;
  private final Map<String, String> headers;

  /** The {@code timeout} is for each request, from connecting to its last byte. */
  public RegistryHttp(
      Optional<RegistryLogin> login,
      Map<String, String> headers,
      Optional<SSLContext> tls,
      Duration timeout) {
    // Some registries fail on the offer to upgrade to HTTP/2.
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(timeout);
    tls.ifPresent(builder::sslContext);
    http = builder.build();
    this.timeout = timeout;
    this.login = login;
    this.headers = headers;
  }

  static HttpRequest.Builder request(String url, String accepted) {
    return HttpRequest.newBuilder(URI.create(url)).header("Accept", accepted);
  }

  /** Encodes one segment of a path, or one value of a query. */
  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  RegistryAnswer ask(HttpRequest.Builder request) throws IOException {
    headers.forEach(request::setHeader);
    if (login.isEmpty()) {
      return send(request);
    }
    String sent = login.get().header();
    RegistryAnswer answer = send(request.setHeader("Authorization", sent));
    // A token can be revoked before it expires.
    return answer.status() == 401 && login.get().discard(sent)
        ? send(request.setHeader("Authorization", login.get().header()))
        : answer;
  }

  private RegistryAnswer send(HttpRequest.Builder request) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    CompletableFuture<Integer> statusIfTooLarge = new CompletableFuture<>();
    HttpResponse.BodyHandler<Void> collector =
        info ->
            HttpResponse.BodySubscribers.ofByteArrayConsumer(
                part -> {
                  byte[] bytes = part.orElse(new byte[0]);
                  if (bytes.length > RegistryAnswer.MAX_BYTES - body.size()) {
                    statusIfTooLarge.complete(info.statusCode());
                  } else {
                    body.writeBytes(bytes);
                  }
                });
    CompletableFuture<HttpResponse<Void>> response = http.sendAsync(request.build(), collector);
    try {
      // A request's own timeout would not cover its body.
      int status =
          statusIfTooLarge
              .applyToEither(response.thenApply(HttpResponse::statusCode), first -> first)
              .get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      return RegistryAnswer.of(
          status, statusIfTooLarge.isDone() ? Optional.empty() : Optional.of(body.toByteArray()));
    } catch (TimeoutException e) {
      throw new IOException("no answer within %d ms".formatted(timeout.toMillis()), e);
    } catch (ExecutionException e) {
      throw new IOException(
          e.getCause() instanceof ConnectException
              ? "cannot connect"
              : String.valueOf(e.getCause()),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    } finally {
      // Cancelling stops the download of a body that is too slow or too large.
      response.cancel(true);
    }
  }
}
