package dev.thaw.proxy.route;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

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
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * One connection's cold reads. A read that outlasts its fetch goes on, and the next fetch for that
 * offset takes it over. Partitions take turns, so that none starves. Confined to the event loop.
 */
final class ColdReads implements AutoCloseable {
  private static final int MAX_STARTED_PER_FETCH = 64;
  private static final int MAX_UNDER_WAY = 1024;
  private static final int MAX_COLD_REPLY_BYTES = 16 << 20;
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  /** An answer that nobody came for by then is dropped: it holds memory, and grows stale. */
  private static final Duration KEEP_ANSWER = Duration.ofSeconds(2);

  private record Read(Asked asked, int maxBytes, CompletableFuture<ColdAnswer> answer) {}

  private final ColdFetch coldFetch;
  private final EventExecutor loop;
  private final Map<WirePartition, Read> reads = new HashMap<>();
  private final Map<WirePartition, Long> lastTurns = new HashMap<>();
  private Set<WirePartition> awaited = Set.of();
  private long turn;
  private Runnable onAnswer = () -> {};
  private boolean closed;

  ColdReads(ColdFetch coldFetch, EventExecutor loop) {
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
      List<Asked> wanted, int maxBytes, Duration maxWait, boolean worthSending) {
    List<CompletableFuture<ColdAnswer>> started = new ArrayList<>();
    int share =
        Math.min(maxBytes, MAX_COLD_REPLY_BYTES)
            / Math.max(1, Math.min(wanted.size(), MAX_STARTED_PER_FETCH));
    for (Asked asked : inTurn(wanted, Asked::partition)) {
      Read earlier = reads.get(asked.partition());
      if (earlier != null
          && (earlier.asked.offset() != asked.offset()
              || earlier.asked.provoked() != asked.provoked())) {
        drop(asked.partition(), earlier);
      }
      if (!closed
          && !reads.containsKey(asked.partition())
          && started.size() < MAX_STARTED_PER_FETCH
          && reads.size() < MAX_UNDER_WAY) {
        started.add(start(asked, Math.min(share, asked.maxBytes())));
      }
    }

    CompletableFuture<Void> ready = new CompletableFuture<>();
    awaited = wanted.stream().map(Asked::partition).collect(Collectors.toSet());
    ready.thenRun(() -> awaited = Set.of());
    onAnswer =
        () -> {
          if (started.stream().allMatch(CompletableFuture::isDone)
              && (worthSending || wanted.stream().anyMatch(this::succeeded))) {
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
  }

  private boolean succeeded(Asked asked) {
    Read read = reads.get(asked.partition());
    return read != null
        && answerOf(read).filter(answer -> !(answer instanceof ColdAnswer.AtEnd)).isPresent();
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

  private CompletableFuture<ColdAnswer> start(Asked asked, int maxBytes) {
    CompletableFuture<ColdAnswer> bounded = new CompletableFuture<>();
    Read read = new Read(asked, maxBytes, bounded);
    reads.put(asked.partition(), read);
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
    bounded.whenCompleteAsync((answer, failure) -> ended(asked.partition(), read), loop);
    return bounded;
  }

  private void ended(WirePartition partition, Read read) {
    onAnswer.run();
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
