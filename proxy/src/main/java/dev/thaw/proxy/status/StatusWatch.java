package dev.thaw.proxy.status;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.route.ServedTopic;
import dev.thaw.storage.failure.Causes;
import dev.thaw.storage.history.History;
import dev.thaw.storage.history.TableLoader;
import dev.thaw.storage.inspect.ReplayCheck;
import dev.thaw.storage.inspect.TopicStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;

/** Keeps the overview fresh for those who ask, at a cost that does not grow with their number. */
public final class StatusWatch implements AutoCloseable {
  private static final Duration MIN_PAUSE = Duration.ofSeconds(1);

  /** With thousands of topics a look takes long, so the pause is this many times as long. */
  private static final int PAUSE_PER_LOOK = 10;

  /** A scrape must not wait for a stalled catalog. It gets the overview before. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new DefaultThreadFactory("thaw-status", true));
  private final Admin admin;
  private final History history;
  private final Function<Set<String>, List<ServedTopic>> topics;
  private final Supplier<Map<TopicPartition, Long>> takeColdBytes;
  private final StatusGauges gauges;

  private volatile Overview overview =
      new Overview(
          Instant.now(),
          List.of(),
          Optional.of("Thaw has yet to hear from Kafka and the catalog."));
  private volatile long nextLook = System.nanoTime();
  private CompletableFuture<?> look = completedFuture(true);

  /**
   * Starts nothing yet.
   *
   * @param topics picks from the topics that Kafka has, and adds the named ones
   * @param takeColdBytes what each partition has replayed since the last call
   */
  public StatusWatch(
      Admin admin,
      History history,
      Function<Set<String>, List<ServedTopic>> topics,
      Supplier<Map<TopicPartition, Long>> takeColdBytes,
      MeterRegistry meters) {
    this.admin = admin;
    this.history = history;
    this.topics = topics;
    this.takeColdBytes = takeColdBytes;
    this.gauges = new StatusGauges(meters, () -> overview.taken());
  }

  /** Completes when the gauges are fresh, or when that takes too long. */
  public synchronized CompletableFuture<?> refresh() {
    if (look.isDone() && System.nanoTime() - nextLook >= 0 && !thread.isShutdown()) {
      look = CompletableFuture.runAsync(this::look, thread);
    }
    return look.handle((done, failure) -> true)
        .completeOnTimeout(false, PATIENCE.toMillis(), MILLISECONDS);
  }

  public String page() {
    return StatusPage.of(overview, Instant.now());
  }

  @Override
  public synchronized void close() {
    thread.shutdownNow();
  }

  private void look() {
    long began = System.nanoTime();
    try {
      overview = take();
      gauges.show(overview);
    } catch (RuntimeException e) {
      overview = new Overview(overview.taken(), overview.topics(), Optional.of(Causes.describe(e)));
    } finally {
      long now = System.nanoTime();
      long busy = Math.min(now - began, Duration.ofSeconds(6).toNanos());
      nextLook = now + Math.max(MIN_PAUSE.toNanos(), PAUSE_PER_LOOK * busy);
    }
  }

  private Overview take() {
    Set<String> existing =
        admin.listTopics().names().toCompletionStage().toCompletableFuture().join();
    Instant now = Instant.now();
    Map<String, Map<Integer, Double>> rates = new HashMap<>();
    double seconds = Math.max(1, Duration.between(overview.taken(), now).toMillis()) / 1000.0;
    takeColdBytes
        .get()
        .forEach(
            (partition, bytes) ->
                rates
                    .computeIfAbsent(partition.topic(), name -> new HashMap<>())
                    .put(partition.partition(), bytes / seconds));

    List<Overview.Topic> found = new ArrayList<>();
    for (ServedTopic topic : topics.apply(existing)) {
      boolean inUse = history.tracked(topic.source()).isPresent();
      TableLoader loader = history.track(topic.source());
      if (topic.named() || mayHaveTable(loader)) {
        TopicStatus status = new ReplayCheck(admin, topic.source(), loader).status();
        found.add(new Overview.Topic(topic, status, rates.getOrDefault(topic.name(), Map.of())));
      } else if (!inUse) {
        // Or the catalog would be asked for it every few seconds from now on.
        history.untrack(topic.source());
      }
    }
    return new Overview(now, found, Optional.empty());
  }

  /** A pattern also matches topics that have no history, which is no fault. */
  private static boolean mayHaveTable(TableLoader loader) {
    return loader.current().isPresent()
        || loader.refresh().handle((view, failure) -> failure != null || view.isPresent()).join();
  }
}
