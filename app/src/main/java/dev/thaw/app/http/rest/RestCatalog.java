package dev.thaw.app.http.rest;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.app.http.HttpCall;
import dev.thaw.app.http.HttpReply;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.storage.threads.DaemonThreads;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.iceberg.exceptions.BadRequestException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.slf4j.LoggerFactory;

/**
 * Serves the REST catalog. It authenticates each request on the HTTP thread, and answers it on a
 * worker, since a view may have to read Kafka. A full queue gives 503. Failures become the
 * specification's errors.
 */
public final class RestCatalog implements AutoCloseable {
  private static final int THREADS = 32;
  private static final int MAX_WAITING = 256;

  private final ThrottledLog log = new ThrottledLog(RestCatalog.class);
  private final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          60,
          SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING),
          new DaemonThreads("thaw-sql"));
  private final CatalogAuthenticator authenticator;
  private final CatalogEndpoints endpoints;
  private final MeterRegistry meters;

  public RestCatalog(
      ViewCatalog catalog, CatalogAuthenticator authenticator, MeterRegistry meters) {
    this.authenticator = authenticator;
    this.endpoints = new CatalogEndpoints(catalog);
    this.meters = meters;
    workers.allowCoreThreadTimeOut(true);
  }

  /** If the future is cancelled while the request waits, its work is not done. */
  public CompletableFuture<HttpReply> answer(HttpCall call) {
    Optional<HttpReply> refusal = authenticator.refusal(call);
    try {
      return refusal.isPresent()
          ? completedFuture(counted(refusal.get()))
          : CompletableFuture.supplyAsync(() -> counted(attempt(call)), workers);
    } catch (RejectedExecutionException e) {
      return completedFuture(counted(unavailable("Too many requests are waiting")));
    }
  }

  @Override
  public void close() {
    workers.shutdownNow();
  }

  private HttpReply attempt(HttpCall call) {
    try {
      return endpoints.answer(call);
    } catch (NoSuchTableException | NoSuchNamespaceException | NotFoundException e) {
      return error(HttpResponseStatus.NOT_FOUND, e);
    } catch (ForbiddenException e) {
      return error(HttpResponseStatus.FORBIDDEN, e);
    } catch (BadRequestException e) {
      return error(HttpResponseStatus.BAD_REQUEST, e);
    } catch (RuntimeException e) {
      String cause = ErrorCauses.describe(e);
      log.warn(cause, "An SQL engine was refused: {}", cause);
      LoggerFactory.getLogger(RestCatalog.class).debug("The request failed", e);
      // Clients try again after 503, but not after 400.
      return e instanceof UnusableTableException
          ? RestJson.error(HttpResponseStatus.BAD_REQUEST, "BadRequestException", cause)
          : unavailable(cause);
    }
  }

  private HttpReply counted(HttpReply reply) {
    meters
        .counter("thaw.sql.requests", "status", String.valueOf(reply.status().code()))
        .increment();
    return reply;
  }

  private static HttpReply error(HttpResponseStatus status, RuntimeException failure) {
    return RestJson.error(
        status, failure.getClass().getSimpleName(), ErrorCauses.describe(failure));
  }

  private static HttpReply unavailable(String message) {
    return RestJson.error(
        HttpResponseStatus.SERVICE_UNAVAILABLE, "ServiceUnavailableException", message);
  }
}
