package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Starts one connection's cold reads through {@link TopicHistory#fetch}, and waits for them no
 * longer than the fetch allows. It is confined to the event loop.
 *
 * <p>A partition has one read at most. A read that outlasts its fetch goes on, and the next fetch
 * of that offset takes it over. Every answer is either handed over once or released.
 */
final class PendingColdReads implements AutoCloseable {
  private static final int MAX_STARTED_PER_FETCH = 64;
  private static final int MAX_IN_FLIGHT = 1024;
  private static final int MAX_COLD_REPLY_BYTES = 16 << 20;
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  /** An answer that no fetch has taken by then is dropped: it holds memory, and grows stale. */
  private static final Duration KEEP_ANSWER = Duration.ofSeconds(2);

  private record PendingRead(
      PartitionFetch fetch, int maxBytes, CompletableFuture<ColdAnswer> answer) {}

  private final TopicHistories histories;
  private final ColdReadQuota quota;
  private final EventExecutor loop;
  private final Map<WirePartition, PendingRead> reads = new HashMap<>();
  private final Map<WirePartition, Long> lastServed = new HashMap<>();
  private Set<WirePartition> awaited = Set.of();

  /** Counts the reads in flight, including those abandoned after a seek. */
  private final AtomicInteger inFlight = new AtomicInteger();

  private long servedCount;
  private CompletableFuture<Void> waiting = CompletableFuture.allOf();
  private Runnable onAnswer = () -> {};
  private boolean closed;

  PendingColdReads(TopicHistories histories, ColdReadQuota quota, EventExecutor loop) {
    this.quota = quota;
    this.histories = histories;
    this.loop = loop;
  }

  EventExecutor loop() {
    return loop;
  }

  /** Puts the partitions that have waited longest first, so that none starves. */
  <T> List<T> leastServedFirst(List<T> items, Function<T, WirePartition> partition) {
    return items.stream()
        .sorted(
            Comparator.comparingLong(item -> lastServed.getOrDefault(partition.apply(item), 0L)))
        .toList();
  }

  boolean hasServedAny() {
    return servedCount > 0;
  }

  void markServed(WirePartition partition) {
    lastServed.put(partition, ++servedCount);
  }

  /**
   * Starts reads, and completes when the reply should go out: at the latest after {@code maxWait}.
   * Reads left over from earlier fetches are known to be slow, and do not hold up the others.
   *
   * @param worthSending whether the reply has something for the client already. Failures do not
   *     count, so that a client does not spin on them.
   */
  CompletableFuture<Void> startAndWait(
      ColdReadQuota.Client client,
      List<PartitionFetch> wanted,
      int maxBytes,
      Duration maxWait,
      boolean worthSending) {
    for (PartitionFetch fetch : wanted) {
      PendingRead earlier = reads.get(fetch.partition());
      if (earlier != null
          && (earlier.fetch.offset() != fetch.offset()
              || isBeyondLog(earlier.fetch) != isBeyondLog(fetch))) {
        drop(fetch.partition(), earlier);
      }
    }
    Duration throttleTime = wanted.isEmpty() ? Duration.ZERO : quota.throttleTime(client);
    if (throttleTime.isZero()) {
      return startAndWait(wanted, maxBytes, maxWait, worthSending);
    }
    // Hot records do not wait while a client's cold reads are throttled.
    if (worthSending) {
      return CompletableFuture.allOf();
    }
    return throttleTime.compareTo(maxWait) >= 0
        ? after(maxWait)
        : after(throttleTime)
            .thenCompose(
                paid -> startAndWait(wanted, maxBytes, maxWait.minus(throttleTime), false));
  }

  private CompletableFuture<Void> startAndWait(
      List<PartitionFetch> wanted, int maxBytes, Duration maxWait, boolean worthSending) {
    List<CompletableFuture<ColdAnswer>> started = new ArrayList<>();
    int share =
        quota.replyBytes(Math.min(maxBytes, MAX_COLD_REPLY_BYTES))
            / Math.max(1, Math.min(wanted.size(), MAX_STARTED_PER_FETCH));
    boolean busy = inFlight.get() > 0;
    for (PartitionFetch fetch : leastServedFirst(wanted, PartitionFetch::partition)) {
      if (!closed
          && (quota.hasRoom() || (!busy && started.isEmpty()))
          && !reads.containsKey(fetch.partition())
          && started.size() < MAX_STARTED_PER_FETCH
          && reads.size() < MAX_IN_FLIGHT) {
        PendingRead read = start(fetch, Math.min(share, fetch.maxBytes()));
        // A partition at its end costs nothing, so it does not count against the limit.
        if (!isAtEnd(read)) {
          started.add(read.answer);
        }
      }
    }

    CompletableFuture<Void> ready = new CompletableFuture<>();
    waiting = ready;
    awaited = wanted.stream().map(PartitionFetch::partition).collect(Collectors.toSet());
    ready.thenRun(() -> awaited = Set.of());
    onAnswer =
        () -> {
          if (started.stream().allMatch(CompletableFuture::isDone)
              && (closed || worthSending || wanted.stream().anyMatch(this::succeeded))) {
            ready.complete(null);
          }
        };
    onAnswer.run();
    if (!ready.isDone()) {
      Future<?> deadline =
          loop.schedule(() -> ready.complete(null), maxWait.toMillis(), MILLISECONDS);
      ready.thenRun(() -> deadline.cancel(false));
    }
    return ready;
  }

  /** Hands over a read that has ended. The caller releases its answer. */
  Optional<CompletableFuture<ColdAnswer>> takeFinished(WirePartition partition) {
    PendingRead read = reads.get(partition);
    if (read == null || !read.answer.isDone()) {
      return Optional.empty();
    }
    reads.remove(partition);
    return Optional.of(read.answer);
  }

  @Override
  public void close() {
    closed = true;
    Map.copyOf(reads).forEach(this::drop);
    // Otherwise the timer would hold the fetch for the rest of its max_wait.
    waiting.complete(null);
  }

  private CompletableFuture<Void> after(Duration wait) {
    CompletableFuture<Void> passed = new CompletableFuture<>();
    loop.schedule(() -> passed.complete(null), wait.toNanos(), NANOSECONDS);
    return passed;
  }

  private boolean succeeded(PartitionFetch fetch) {
    PendingRead read = reads.get(fetch.partition());
    return read != null && answerOf(read).isPresent() && !isAtEnd(read);
  }

  private static boolean isBeyondLog(PartitionFetch fetch) {
    return fetch.brokerOffset() == BrokerOffset.BEYOND_LOG;
  }

  private static boolean isAtEnd(PendingRead read) {
    return answerOf(read).orElse(null) instanceof ColdAnswer.AtEnd;
  }

  private static Optional<ColdAnswer> answerOf(PendingRead read) {
    return read.answer.isDone() && !read.answer.isCompletedExceptionally()
        ? Optional.of(read.answer.join())
        : Optional.empty();
  }

  /** Thaw holds a table topic's long poll itself, and reads again after each load of the table. */
  private void rereadAfterReload(WirePartition partition, PendingRead read) {
    if (read.equals(reads.get(partition))) {
      reads.remove(partition);
      if (awaited.contains(partition)) {
        start(read.fetch, read.maxBytes);
      }
    }
  }

  private PendingRead start(PartitionFetch fetch, int maxBytes) {
    CompletableFuture<ColdAnswer> bounded = new CompletableFuture<>();
    PendingRead read = new PendingRead(fetch, maxBytes, bounded);
    reads.put(fetch.partition(), read);
    quota.count(bounded);
    inFlight.incrementAndGet();
    Future<?> timeout =
        loop.schedule(
            () ->
                bounded.completeExceptionally(
                    new TimeoutException(
                        "no answer from storage or the catalog in %d s"
                            .formatted(READ_TIMEOUT.toSeconds()))),
            READ_TIMEOUT.toMillis(),
            MILLISECONDS);
    histories
        .find(fetch.partition())
        .thenCompose(history -> history.fetch(fetch, maxBytes))
        .whenComplete(
            (answer, failure) -> {
              timeout.cancel(false);
              if (failure != null) {
                bounded.completeExceptionally(failure);
              } else if (!bounded.complete(answer)) {
                answer.release();
              }
            });
    bounded.whenComplete((answer, failure) -> inFlight.decrementAndGet());
    boolean awaitedByFetch = !isAtEnd(read);
    bounded.whenCompleteAsync(
        (answer, failure) -> {
          if (awaitedByFetch) {
            onAnswer.run();
          }
          finished(fetch.partition(), read);
        },
        loop);
    return read;
  }

  private void finished(WirePartition partition, PendingRead read) {
    if (answerOf(read).orElse(null) instanceof ColdAnswer.AtEnd end) {
      end.reloaded().thenRunAsync(() -> rereadAfterReload(partition, read), loop);
    } else if (read.equals(reads.get(partition))) {
      loop.schedule(
          () -> {
            if (!awaited.contains(partition)) {
              drop(partition, read);
            }
          },
          KEEP_ANSWER.toMillis(),
          MILLISECONDS);
    }
  }

  private void drop(WirePartition partition, PendingRead read) {
    if (reads.remove(partition, read)) {
      read.answer.thenAccept(ColdAnswer::release);
    }
  }
}
