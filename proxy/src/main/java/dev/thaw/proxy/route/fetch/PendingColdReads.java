package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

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
 * One connection's cold reads. A read that outlasts its fetch goes on, and the next fetch for that
 * offset takes it over. Partitions take turns, so that none starves. Confined to the event loop.
 */
final class PendingColdReads implements AutoCloseable {
  private static final int MAX_STARTED_PER_FETCH = 64;
  private static final int MAX_UNDER_WAY = 1024;
  private static final int MAX_COLD_REPLY_BYTES = 16 << 20;
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  /** An answer that nobody came for by then is dropped: it holds memory, and grows stale. */
  private static final Duration KEEP_ANSWER = Duration.ofSeconds(2);

  private record Read(PartitionFetch asked, int maxBytes, CompletableFuture<ColdAnswer> answer) {}

  private final ColdPartitionReader coldFetch;
  private final ColdReadQuota shares;
  private final EventExecutor loop;
  private final Map<WirePartition, Read> reads = new HashMap<>();
  private final Map<WirePartition, Long> lastTurns = new HashMap<>();
  private Set<WirePartition> awaited = Set.of();

  /** Also those that a seek has dropped, which go on in storage. */
  private final AtomicInteger underWay = new AtomicInteger();

  private long turn;
  private CompletableFuture<Void> gathering = CompletableFuture.allOf();
  private Runnable onAnswer = () -> {};
  private boolean closed;

  PendingColdReads(ColdPartitionReader coldFetch, ColdReadQuota shares, EventExecutor loop) {
    this.shares = shares;
    this.coldFetch = coldFetch;
    this.loop = loop;
  }

  EventExecutor loop() {
    return loop;
  }

  /** Those that have waited longest come first, and otherwise the order stays. */
  <T> List<T> inTurn(List<T> items, Function<T, WirePartition> partition) {
    return items.stream()
        .sorted(Comparator.comparingLong(item -> lastTurns.getOrDefault(partition.apply(item), 0L)))
        .toList();
  }

  boolean hasHadTurns() {
    return turn > 0;
  }

  void hadTurn(WirePartition partition) {
    lastTurns.put(partition, ++turn);
  }

  /**
   * Starts reads, and completes when the reply should go out: at the latest after {@code maxWait}.
   * Reads left over from earlier fetches are known to be slow, and do not hold up the others.
   *
   * @param worthSending whether the reply has something for the client already. Failures do not
   *     count, so that a client does not spin on them.
   */
  CompletableFuture<Void> gather(
      ColdReadQuota.Client client,
      List<PartitionFetch> wanted,
      int maxBytes,
      Duration maxWait,
      boolean worthSending) {
    for (PartitionFetch asked : wanted) {
      Read earlier = reads.get(asked.partition());
      if (earlier != null
          && (earlier.asked.offset() != asked.offset()
              || earlier.asked.provoked() != asked.provoked())) {
        drop(asked.partition(), earlier);
      }
    }
    Duration debt = wanted.isEmpty() ? Duration.ZERO : shares.debt(client);
    if (debt.isZero()) {
      return gather(wanted, maxBytes, maxWait, worthSending);
    }
    // Hot records do not wait for a client's cold allowance.
    if (worthSending) {
      return CompletableFuture.allOf();
    }
    return debt.compareTo(maxWait) >= 0
        ? after(maxWait)
        : after(debt).thenCompose(paid -> gather(wanted, maxBytes, maxWait.minus(debt), false));
  }

  private CompletableFuture<Void> gather(
      List<PartitionFetch> wanted, int maxBytes, Duration maxWait, boolean worthSending) {
    List<CompletableFuture<ColdAnswer>> started = new ArrayList<>();
    int share =
        shares.replyBytes(Math.min(maxBytes, MAX_COLD_REPLY_BYTES))
            / Math.max(1, Math.min(wanted.size(), MAX_STARTED_PER_FETCH));
    boolean busy = underWay.get() > 0;
    for (PartitionFetch asked : inTurn(wanted, PartitionFetch::partition)) {
      if (!closed
          && (shares.hasRoom() || (!busy && started.isEmpty()))
          && !reads.containsKey(asked.partition())
          && started.size() < MAX_STARTED_PER_FETCH
          && reads.size() < MAX_UNDER_WAY) {
        Read read = start(asked, Math.min(share, asked.maxBytes()));
        // A partition that is at its end costs nothing, and must not keep others from their turn.
        if (!isAtEnd(read)) {
          started.add(read.answer);
        }
      }
    }

    CompletableFuture<Void> ready = new CompletableFuture<>();
    gathering = ready;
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
  Optional<CompletableFuture<ColdAnswer>> takeEnded(WirePartition partition) {
    Read read = reads.get(partition);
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
    // Or its timer would keep the fetch for as long as the client had asked to wait.
    gathering.complete(null);
  }

  private CompletableFuture<Void> after(Duration wait) {
    CompletableFuture<Void> passed = new CompletableFuture<>();
    loop.schedule(() -> passed.complete(null), wait.toNanos(), NANOSECONDS);
    return passed;
  }

  private boolean succeeded(PartitionFetch asked) {
    Read read = reads.get(asked.partition());
    return read != null && answerOf(read).isPresent() && !isAtEnd(read);
  }

  private static boolean isAtEnd(Read read) {
    return answerOf(read).orElse(null) instanceof ColdAnswer.AtEnd;
  }

  private static Optional<ColdAnswer> answerOf(Read read) {
    return read.answer.isDone() && !read.answer.isCompletedExceptionally()
        ? Optional.of(read.answer.join())
        : Optional.empty();
  }

  /**
   * Thaw holds a table topic's long poll itself, and asks again each time the table was looked at.
   */
  private void askAgain(WirePartition partition, Read read) {
    if (read.equals(reads.get(partition))) {
      reads.remove(partition);
      if (awaited.contains(partition)) {
        start(read.asked, read.maxBytes);
      }
    }
  }

  private Read start(PartitionFetch asked, int maxBytes) {
    CompletableFuture<ColdAnswer> bounded = new CompletableFuture<>();
    Read read = new Read(asked, maxBytes, bounded);
    reads.put(asked.partition(), read);
    shares.count(bounded);
    underWay.incrementAndGet();
    Future<?> timeout =
        loop.schedule(
            () ->
                bounded.completeExceptionally(
                    new TimeoutException(
                        "no answer from storage or the catalog in %d s"
                            .formatted(READ_TIMEOUT.toSeconds()))),
            READ_TIMEOUT.toMillis(),
            MILLISECONDS);
    coldFetch
        .answer(asked, maxBytes)
        .whenComplete(
            (answer, failure) -> {
              timeout.cancel(false);
              if (failure != null) {
                bounded.completeExceptionally(failure);
              } else if (!bounded.complete(answer)) {
                answer.release();
              }
            });
    bounded.whenComplete((answer, failure) -> underWay.decrementAndGet());
    boolean awaitedByFetch = !isAtEnd(read);
    bounded.whenCompleteAsync(
        (answer, failure) -> {
          if (awaitedByFetch) {
            onAnswer.run();
          }
          ended(asked.partition(), read);
        },
        loop);
    return read;
  }

  private void ended(WirePartition partition, Read read) {
    if (answerOf(read).orElse(null) instanceof ColdAnswer.AtEnd end) {
      end.reloaded().thenRunAsync(() -> askAgain(partition, read), loop);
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

  private void drop(WirePartition partition, Read read) {
    if (reads.remove(partition, read)) {
      read.answer.thenAccept(ColdAnswer::release);
    }
  }
}
