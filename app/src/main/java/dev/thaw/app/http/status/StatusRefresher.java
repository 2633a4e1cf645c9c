package dev.thaw.app.http.status;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.threads.DaemonThreads;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Keeps the overview fresh for those who ask, at a cost that does not grow with their number. */
public final class StatusRefresher implements AutoCloseable {
  private static final Duration MIN_PAUSE = Duration.ofSeconds(1);

  /** With thousands of topics a look takes long, so the pause is this many times as long. */
  private static final int PAUSE_PER_LOOK = 10;

  /** A scrape must not wait for a stalled catalog. It gets the overview before. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new DaemonThreads("thaw-status"));
  private final StatusCollector survey;
  private final Supplier<Map<String, String>> stopped;
  private final StatusGauges gauges;

  private volatile StatusOverview overview =
      new StatusOverview(
          Instant.now(),
          List.of(),
          Optional.of("Thaw has yet to hear from Kafka and the catalog."));
  private volatile long nextLook = System.nanoTime();
  private CompletableFuture<?> look = completedFuture(true);
  private volatile long lookBegan;

  /** Starts nothing yet. {@code stopped} says, by topic, what has stopped in this process. */
  public StatusRefresher(
      StatusCollector survey, Supplier<Map<String, String>> stopped, MeterRegistry meters) {
    this.survey = survey;
    this.stopped = stopped;
    this.gauges = new StatusGauges(meters, () -> overview.taken());
  }

  /** Completes when the gauges are fresh, or when that takes too long. */
  public synchronized CompletableFuture<?> refresh() {
    if (look.isDone() && System.nanoTime() - nextLook >= 0 && !thread.isShutdown()) {
      lookBegan = System.nanoTime();
      look = CompletableFuture.runAsync(this::look, thread);
    }
    return look.handle((done, failure) -> true)
        .completeOnTimeout(false, PATIENCE.toMillis(), MILLISECONDS)
        .thenAccept(
            isDone -> {
              StatusOverview last = overview;
              gauges.show(
                  last,
                  stopped.get().keySet(),
                  isDone
                      || System.nanoTime() - lookBegan
                          < StatusCollector.patience(last.topics().size()).toNanos());
            });
  }

  public String page() {
    return StatusPage.of(overview, stopped.get(), Instant.now());
  }

  @Override
  public synchronized void close() {
    thread.shutdownNow();
  }

  private void look() {
    long began = System.nanoTime();
    try {
      overview = survey.take(overview.taken());
    } catch (RuntimeException e) {
      overview =
          new StatusOverview(
              overview.taken(), overview.topics(), Optional.of(ErrorCauses.describe(e)));
    } finally {
      long now = System.nanoTime();
      long busy = Math.min(now - began, Duration.ofSeconds(6).toNanos());
      nextLook = now + Math.max(MIN_PAUSE.toNanos(), PAUSE_PER_LOOK * busy);
    }
  }
}
