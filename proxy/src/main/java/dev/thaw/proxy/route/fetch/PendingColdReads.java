package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.history.ReplyShare;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.util.concurrent.EventExecutor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;

/**
 * Starts one connection's cold reads through {@link TopicHistory#fetch}, and waits for them no
 * longer than the fetch allows. It is confined to the event loop.
 *
 * <p>A partition has one read at most. A read that outlasts its fetch goes on, and the next fetch
 * of that offset takes it over. Every answer is either handed over once or released.
 */
final class PendingColdReads implements AutoCloseable {

  private static final int MAX_IN_FLIGHT = 1024;

  private static final Duration READ_TIMEOUT = Duration.ofSeconds(30);

  /** An answer that no fetch has taken by then is dropped: it holds memory, and grows stale. */
  private static final Duration KEEP_ANSWER = Duration.ofSeconds(2);

  /**
   * A read that takes longer gives up its turn, so that a stalled file stops no other partition.
   */
  private static final Duration MAX_TURN_WAIT = Duration.ofSeconds(2);

  private record PendingRead(
      PartitionFetch fetch, ReplyShare share, CompletableFuture<ColdAnswer> answer, long began) {}

  /**
   * The cold partitions of one fetch.
   *
   * @param underGrant whether the broker has not been asked about this very fetch
   */
  record Wanted(
      FetchingClient client, List<PartitionFetch> partitions, int maxBytes, boolean underGrant) {}

  private final TopicHistories histories;
  private final ColdReadQuota quota;
  private final EventExecutor loop;
  private final Map<WirePartition, PendingRead> reads = new HashMap<>();
  private final ReadTurns turns;

  private Set<WirePartition> awaited = Set.of();

  /** Counts the reads in flight, including those abandoned after a seek. */
  private final AtomicInteger inFlight = new AtomicInteger();

  private boolean isSweepDue;

  /** The reads that had ended at the last sweep. */
  private Map<WirePartition, PendingRead> unclaimed = Map.of();

  private CompletableFuture<Void> waiting = CompletableFuture.allOf();
  private Runnable onAnswer = () -> {};
  private boolean closed;

  PendingColdReads(
      TopicHistories histories, ColdReadQuota quota, ReadTurns turns, EventExecutor loop) {
    this.turns = turns;
    this.quota = quota;
    this.histories = histories;
    this.loop = loop;
  }

  EventExecutor loop() {
    return loop;
  }

  /**
   * Starts reads, and completes when the reply should go out: at the latest after {@code maxWait}.
   * Reads left over from earlier fetches are known to be slow, and do not hold up the others.
   *
   * @param worthSending whether the reply has something for the client already. Failures do not
   *     count, so that a client does not spin on them.
   */
  CompletableFuture<Void> startAndWait(Wanted wanted, Duration maxWait, boolean worthSending) {
    for (PartitionFetch fetch : wanted.partitions) {
      PendingRead earlier = reads.get(fetch.partition());
      if (earlier == null) {
        continue;
      }
      if (earlier.fetch.offset() != fetch.offset()
          || isBeyondLog(earlier.fetch) != isBeyondLog(fetch)) {
        drop(fetch.partition(), earlier);
      } else if (earlier.share.underGrant() && !wanted.underGrant) {
        adopt(earlier);
      }
    }
    Duration throttleTime =
        wanted.partitions.isEmpty() ? Duration.ZERO : quota.throttleTime(wanted.client.forQuota());
    if (throttleTime.isZero()) {
      return waitFor(wanted.partitions, start(wanted), maxWait, worthSending);
    }
    // Hot records do not wait while a client's cold reads are throttled.
    if (worthSending) {
      return CompletableFuture.allOf();
    }
    return throttleTime.compareTo(maxWait) >= 0
        ? after(maxWait)
        : after(throttleTime)
            .thenCompose(
                paid ->
                    waitFor(wanted.partitions, start(wanted), maxWait.minus(throttleTime), false));
  }

  /** Has storage load what the partitions that are next in turn will need. */
  void prefetchNext(Wanted wanted, Set<WirePartition> served) {
    if (!closed) {
      turns.forNextInTurn(
          wanted.partitions,
          served,
          (fetch, round) ->
              histories
                  .known(fetch.partition())
                  .ifPresent(
                      history -> history.prefetch(fetch, round.shareOf(fetch, wanted.underGrant))));
    }
  }

  /** Whether a read has ended with records that need no word from the broker but a grant. */
  boolean hasRecordsMidway(WirePartition partition) {
    PendingRead read = reads.get(partition);
    return read != null && isMidway(read);
  }

  boolean hasFinished(WirePartition partition) {
    PendingRead read = reads.get(partition);
    return read != null && read.answer.isDone();
  }

  /**
   * Takes over a read that began under a grant. Any answer but plain records is worked out again.
   */
  private void adopt(PendingRead granted) {
    ReplyShare share = granted.share.afterTheBrokersReply();
    track(
        granted.fetch,
        share,
        isMidway(granted)
            ? granted.answer
            : granted.answer.thenComposeAsync(
                answer -> {
                  if (answer instanceof ColdAnswer.Records records && records.isMidway()) {
                    return completedFuture(answer);
                  }
                  answer.release();
                  return read(granted.fetch, share);
                },
                loop));
  }

  private static boolean isMidway(PendingRead read) {
    return answerOf(read).orElse(null) instanceof ColdAnswer.Records records && records.isMidway();
  }

  private List<CompletableFuture<ColdAnswer>> start(Wanted wanted) {
    List<CompletableFuture<ColdAnswer>> started = new ArrayList<>();
    if (closed || wanted.partitions.isEmpty()) {
      return started;
    }
    ReadTurns.Round round = turns.plan(wanted.client, wanted.partitions, wanted.maxBytes);

    long count =
        round.reads()
            - wanted.partitions.stream()
                .filter(fetch -> takesUpRoom(fetch.partition(), round))
                .count();
    boolean busy = inFlight.get() > 0;
    for (PartitionFetch fetch :
        turns.leastServedFirst(wanted.partitions, PartitionFetch::partition)) {
      if (started.size() < count
          && (quota.hasRoom() || (!busy && started.isEmpty()))
          && !reads.containsKey(fetch.partition())
          && reads.size() < MAX_IN_FLIGHT) {
        PendingRead read = start(fetch, round.shareOf(fetch, wanted.underGrant));
        // A partition at its end costs nothing, so it does not count against the limit.
        if (!isAtEnd(read)) {
          started.add(read.answer);
        }
      }
    }
    return started;
  }

  /**
   * Records that are waiting take up their part of the reply. A read that is under way takes up its
   * turn, or slow storage would have ever more partitions begun than memory holds.
   */
  private boolean takesUpRoom(WirePartition partition, ReadTurns.Round round) {
    PendingRead read = reads.get(partition);
    if (read == null) {
      return false;
    }
    return read.answer.isDone()
        ? isMidway(read)
        : round.takesTurns() && System.nanoTime() - read.began < MAX_TURN_WAIT.toNanos();
  }

  private CompletableFuture<Void> waitFor(
      List<PartitionFetch> wanted,
      List<CompletableFuture<ColdAnswer>> started,
      Duration maxWait,
      boolean worthSending) {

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
        start(read.fetch, read.share);
        onAnswer.run();
      }
    }
  }

  private PendingRead start(PartitionFetch fetch, ReplyShare share) {
    return track(fetch, share, read(fetch, share));
  }

  private CompletableFuture<ColdAnswer> read(PartitionFetch fetch, ReplyShare share) {
    CompletableFuture<ColdAnswer> answered =
        histories.find(fetch.partition()).thenCompose(history -> history.fetch(fetch, share));
    return answered.isDone() ? answered : bounded(answered);
  }

  private PendingRead track(
      PartitionFetch fetch, ReplyShare share, CompletableFuture<ColdAnswer> bounded) {
    PendingRead read = new PendingRead(fetch, share, bounded, System.nanoTime());
    reads.put(fetch.partition(), read);
    if (isMidway(read)) {
      // This is the usual case, and the fetch that began it needs no call back.
      sweepLater();
      return read;
    }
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

  private CompletableFuture<ColdAnswer> bounded(CompletableFuture<ColdAnswer> slow) {
    CompletableFuture<ColdAnswer> bounded = new CompletableFuture<>();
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
    slow.whenComplete(
        (answer, failure) -> {
          timeout.cancel(false);
          if (failure != null) {
            bounded.completeExceptionally(failure);
          } else if (!bounded.complete(answer)) {
            answer.release();
          }
        });
    bounded.whenComplete((answer, failure) -> inFlight.decrementAndGet());
    return bounded;
  }

  private void finished(WirePartition partition, PendingRead read) {
    if (answerOf(read).orElse(null) instanceof ColdAnswer.AtEnd end) {
      end.reloaded().thenRunAsync(() -> rereadAfterReload(partition, read), loop);
    } else {
      sweepLater();
    }
  }

  /** Drops, after a while, the answers that are there now and that no fetch has come for. */
  private void sweepLater() {
    if (isSweepDue || closed) {
      return;
    }
    isSweepDue = true;
    loop.schedule(
        () -> {
          isSweepDue = false;
          unclaimed.forEach(
              (partition, read) -> {
                if (!awaited.contains(partition)) {
                  drop(partition, read);
                }
              });
          unclaimed = new HashMap<>(reads);
          unclaimed.values().removeIf(read -> !read.answer.isDone() || isAtEnd(read));
          if (!unclaimed.isEmpty()) {
            sweepLater();
          }
        },
        KEEP_ANSWER.toMillis() / 2,
        MILLISECONDS);
  }

  private void drop(WirePartition partition, PendingRead read) {
    if (reads.remove(partition, read)) {
      read.answer.thenAccept(ColdAnswer::release);
    }
  }
}
