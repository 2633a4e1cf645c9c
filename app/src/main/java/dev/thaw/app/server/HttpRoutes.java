package dev.thaw.app.server;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.app.http.status.StatusRefresher;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * The routes that {@code serve} and {@code archive} both have.
 *
 * @param unready says why no client should be sent here now
 */
record HttpRoutes(
    PrometheusMeterRegistry meters, StatusRefresher status, Supplier<Optional<String>> unready) {
  CompletableFuture<HttpReply> answer(HttpCall call) {
    if (!call.method().equals(HttpMethod.GET) && !call.method().equals(HttpMethod.HEAD)) {
      return text(HttpResponseStatus.METHOD_NOT_ALLOWED, "Only GET and HEAD are served.");
    }
    return switch (call.uri().rawPath()) {
      case "/" -> status.refresh().thenApply(fresh -> HttpReply.page(status.page()));
      case "/metrics" ->
          status
              .refresh()
              .thenApply(fresh -> HttpReply.text(HttpResponseStatus.OK, meters.scrape()));
      case "/healthz" -> text(HttpResponseStatus.OK, "ok");
      case "/readyz" ->
          unready
              .get()
              .map(why -> text(HttpResponseStatus.SERVICE_UNAVAILABLE, why))
              .orElse(text(HttpResponseStatus.OK, "ok"));
      default -> text(HttpResponseStatus.NOT_FOUND, "Try /, /healthz, /readyz or /metrics.");
    };
  }

  private static CompletableFuture<HttpReply> text(HttpResponseStatus status, String line) {
    return completedFuture(HttpReply.text(status, line + "\n"));
  }
}
