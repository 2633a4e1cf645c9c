package dev.thaw.codec.registry;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;

/** Sends requests, and bounds the time and the size of their answers. Thread-safe. */
final class HttpCalls {
  private final Duration timeout;
  private final HttpClient http;

  /** {@code timeout} is for each request, from connecting to its last byte. */
  HttpCalls(Optional<SSLContext> tls, Duration timeout) {
    this.timeout = timeout;
    // Some registries fail on the offer to upgrade to HTTP/2.
    HttpClient.Builder builder =
        HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(timeout);
    tls.ifPresent(builder::sslContext);
    http = builder.build();
  }

  RegistryAnswer send(HttpRequest.Builder request) throws IOException {
    HttpResponse<Optional<byte[]>> response = exchange(request.build());
    return RegistryAnswer.of(response.statusCode(), response.body());
  }

  private HttpResponse<Optional<byte[]>> exchange(HttpRequest request) throws IOException {
    CompletableFuture<HttpResponse<Optional<byte[]>>> response =
        http.sendAsync(request, info -> new BoundedBody(RegistryAnswer.MAX_BYTES));
    try {
      // A request's own timeout would not cover its body.
      return response.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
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
      response.cancel(true);
    }
  }
}
