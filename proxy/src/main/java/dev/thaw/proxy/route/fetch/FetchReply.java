package dev.thaw.proxy.route.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.protocol.BufferRecords;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.ColdAnswer;
import dev.thaw.proxy.route.history.FetchPlanner;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Turns the broker's reply to one fetch into the client's, on the connection's event loop.
 *
 * <p>It has {@link PendingColdReads} read each partition that the broker found out of range, and
 * puts the answers in place of those errors. A read that is slow gives an empty partition, and one
 * that fails gives a retriable error. Neither ever gives out-of-range.
 */
final class FetchReply {
  /** Even a client that asks for no wait must not spin while storage is slow. */
  private static final Duration MIN_WAIT = Duration.ofMillis(50);

  /** Out-of-range ends the broker's long poll, so hot records wait for the next fetch. */
  private static final Duration MAX_WAIT_BESIDE_HOT = Duration.ofMillis(100);

  private final RouteContext context;
  private final TopicHistories histories;
  private final PendingColdReads coldReads;
  private final GapRedirects redirects;
  private final ReadTurns turns;
  private final ReadGrants grants;
  private final FetchingClient client;
  private final long began;
  private final DecodedRequest<FetchRequestData> request;
  private final FetchResponseData body;
  private final List<PartitionReply> parts = new ArrayList<>();
  private final Map<WirePartition, ColdAnswer.Records> leases = new HashMap<>();
  private boolean shouldAskBrokerAgain;
  private boolean isEmpty;

  FetchReply(
      FetchState state,
      FetchingClient client,
      long began,
      DecodedRequest<FetchRequestData> request,
      Map<WirePartition, PartitionFetch> fetch,
      FetchResponseData body) {
    this.began = began;
    this.context = state.context();
    this.histories = state.histories();
    this.coldReads = state.coldReads();
    this.redirects = state.redirects();
    this.turns = state.turns();
    this.grants = state.grants();
    this.client = client;
    this.request = request;
    this.body = body;
    for (FetchableTopicResponse topic : body.responses()) {
      for (PartitionData data : topic.partitions()) {
        parts.add(
            new PartitionReply(
                requireNonNull(
                    fetch.get(
                        new WirePartition(topic.topic(), topic.topicId(), data.partitionIndex()))),
                data));
      }
    }
  }

  /**
   * Waits until it is known whether Iceberg outranks the broker, and then adds the cold records.
   */
  CompletableFuture<ByteBuf> complete() {
    CompletableFuture<?>[] undecided =
        parts.stream()
            .filter(
                part ->
                    part.fetch().brokerOffset() == BrokerOffset.UNDECIDED && part.has(Errors.NONE))
            .map(part -> prepare(part.key()))
            .toArray(CompletableFuture<?>[]::new);
    return undecided.length == 0
        ? addColdRecords()
        : CompletableFuture.allOf(undecided)
            .thenComposeAsync(prepared -> addColdRecords(), coldReads.loop());
  }

  /**
   * Answers with cold records alone, where the broker has not been asked. It gives nothing if there
   * are none within the life of a grant, or if a grant has ended meanwhile.
   */
  CompletableFuture<Optional<ByteBuf>> completeUnderGrants() {
    PendingColdReads.Wanted wanted = wanted(parts, true);
    return coldReads
        .startAndWait(wanted, Collections.min(List.of(ReadGrants.LIFETIME, timeLeft())), false)
        .thenApply(
            ready -> {
              boolean isGranted = grants.holdFor(parts.stream().map(PartitionReply::key).toList());
              List<PartitionReply> served = new ArrayList<>();
              for (PartitionReply part : parts) {
                // This is asked first, since a read can end at any moment.
                boolean hasFinished = coldReads.hasFinished(part.key());
                if (coldReads.hasRecordsMidway(part.key())) {
                  served.add(part);
                } else {
                  emptyForNow(part);
                  if (hasFinished) {
                    grants.end(part.key());
                  }
                }
              }
              return isGranted && !served.isEmpty()
                  ? Optional.of(encode(served, wanted))
                  : Optional.empty();
            });
  }

  /**
   * Whether the finished reply is empty only because the broker should have been asked otherwise.
   */
  boolean needsAnotherTrip() {
    return shouldAskBrokerAgain && isEmpty;
  }

  static Errors retriable(short version) {
    return version <= 5 ? Errors.NOT_LEADER_OR_FOLLOWER : Errors.KAFKA_STORAGE_ERROR;
  }

  private CompletableFuture<?> prepare(WirePartition key) {
    return histories
        .find(key)
        .orTimeout(1, SECONDS)
        .thenCompose(history -> history.prepare(key))
        .handle((prepared, stillUndecided) -> key);
  }

  private CompletableFuture<ByteBuf> addColdRecords() {
    List<PartitionReply> cold = new ArrayList<>();
    boolean worthSending = false;
    int blockedAtGap = 0;
    for (PartitionReply part : parts) {
      if (part.has(Errors.OFFSET_OUT_OF_RANGE)) {
        cold.add(part);
      } else if (part.has(Errors.NONE) && !isUsable(part)) {
        part.empty();
        shouldAskBrokerAgain = true;
        worthSending = true;
      } else if (part.has(Errors.NONE) && cutAtFirstGap(part)) {
        blockedAtGap++;
      } else {
        worthSending |= !part.has(Errors.NONE) || part.batches().isReadable();
      }
    }
    Duration wait = timeLeft();
    PendingColdReads.Wanted wanted = wanted(cold, false);
    return coldReads
        .startAndWait(
            wanted,
            cold.size() + blockedAtGap < parts.size()
                ? Collections.min(List.of(wait, MAX_WAIT_BESIDE_HOT))
                : wait,
            worthSending || cold.size() + blockedAtGap == 0)
        .thenApply(ready -> encode(cold, wanted));
  }

  /** kafka-go hangs up soon after its max_wait, however many trips the fetch has taken. */
  private Duration timeLeft() {
    return Collections.max(
        List.of(
            MIN_WAIT,
            Duration.ofMillis(request.body().maxWaitMs()).minusNanos(System.nanoTime() - began)));
  }

  private PendingColdReads.Wanted wanted(List<PartitionReply> cold, boolean underGrant) {
    return new PendingColdReads.Wanted(
        client,
        cold.stream().map(PartitionReply::fetch).toList(),
        request.body().maxBytes(),
        underGrant);
  }

  /** Whether the broker's records are the ones that this client should get. */
  private boolean isUsable(PartitionReply part) {
    return switch (part.fetch().brokerOffset()) {
      case UNCHANGED, BEYOND_LOG -> true;
      case UNDECIDED ->
          histories
              .known(part.key())
              .filter(
                  history ->
                      history.brokerOffset(part.key(), part.fetch().offset())
                          == BrokerOffset.BEYOND_LOG)
              .isEmpty();
      case AFTER_GAP -> redirects.acceptIfPastGap(part.key(), part.batches());
    };
  }

  /**
   * Cuts the broker's records off at their first gap, where a table that cannot be loaded may have
   * a tombstone. Returns whether that left no record.
   */
  private boolean cutAtFirstGap(PartitionReply part) {
    if (part.fetch().brokerOffset() != BrokerOffset.UNDECIDED
        || histories
            .known(part.key())
            .filter(history -> history.mayHideTombstones(part.key(), part.data().logStartOffset()))
            .isEmpty()) {
      return false;
    }
    ByteBuf whole =
        part.batches().slice(0, BatchBuffers.fitting(part.batches(), Integer.MAX_VALUE, true));
    int size = BatchBuffers.consecutive(whole, part.fetch().offset());
    if (size < whole.readableBytes()) {
      part.data().setRecords(MemoryRecords.readableRecords(whole.nioBuffer(0, size)));
    }
    if (size > 0 || !whole.isReadable()) {
      return false;
    }
    context
        .incidents()
        .coldError(
            name(part),
            part.key().partition(),
            new IllegalStateException(
                "its table cannot be loaded, and may have tombstones that Kafka has cleaned away."
                    + " If it is gone for good, run `thaw forget`"));
    part.data().setErrorCode(retriable(request.head().version()).code());
    return true;
  }

  private ByteBuf encode(List<PartitionReply> cold, PendingColdReads.Wanted wanted) {
    try {
      if (cold.stream().anyMatch(part -> coldReads.hasFinished(part.key()))) {
        turns.beginReply();
      }
      cold.forEach(this::fillIn);
      if (!leases.isEmpty()) {
        shareMaxBytes();
        if (turns.takesTurns()) {
          coldReads.loop().execute(() -> coldReads.prefetchNext(wanted, leases.keySet()));
        }
      }
      isEmpty =
          parts.stream().allMatch(part -> part.has(Errors.NONE) && !part.batches().isReadable());
      return ReplyCodec.encode(request.head(), body);
    } finally {
      leases.values().forEach(ColdAnswer::release);
    }
  }

  private void fillIn(PartitionReply part) {
    Optional<CompletableFuture<ColdAnswer>> finished = coldReads.takeFinished(part.key());
    if (finished.isEmpty()) {
      emptyForNow(part);
      return;
    }
    try {
      ColdAnswer answer = finished.get().join();
      if (answer instanceof ColdAnswer.Records records) {
        leases.put(part.key(), records);
        fillIn(part, records);
        return;
      }
      if (answer instanceof ColdAnswer.AtEnd end) {
        part.empty();
        part.setEnds(end.bounds()).setLogStartOffset(end.start());
      } else if (answer instanceof ColdAnswer.LeaveToBroker left) {
        redirects.leaveToBroker(part.key(), left.offsets());
        shouldAskBrokerAgain = true;
        part.empty();
      } else {
        Errors error = FetchPlanner.error(answer, part.fetch().brokerOffset());
        if (error == Errors.NONE) {
          part.empty();
        } else {
          part.data().setErrorCode(error.code());
        }
      }
    } catch (CompletionException e) {
      context.incidents().coldError(name(part), part.key().partition(), e);
      part.data().setErrorCode(retriable(request.head().version()).code());
    }
    turns.markServed(part.key());
    grants.end(part.key());
  }

  private void fillIn(PartitionReply part, ColdAnswer.Records records) {
    ColdBatches read = records.read();
    LogBounds bounds = records.bounds();
    part.empty();
    part.setEnds(bounds).setLogStartOffset(records.start());
    turns.noteRead(records);
    if (!records.isMidway()
        || (read.nextOffset() >= bounds.logStart()
            && part.fetch().brokerOffset() != BrokerOffset.BEYOND_LOG)) {
      // The next fetch is for the broker.
      grants.end(part.key());
    }
    boolean brokerHasMore =
        read.nextOffset() >= bounds.logStart() && read.nextOffset() < bounds.lastStable();
    if (read.gap()
        && brokerHasMore
        && redirects.plan(part.key(), new Range(part.fetch().offset(), read.nextOffset()))) {
      shouldAskBrokerAgain = true;
    } else {
      part.data().setRecords(new BufferRecords(read.batches()));
    }
  }

  private void emptyForNow(PartitionReply part) {
    part.empty();
    context
        .leaderOffsets()
        .known(new TopicPartition(name(part), part.key().partition()))
        .filter(bounds -> bounds.lastStable() > part.fetch().offset())
        .ifPresent(bounds -> part.setEnds(bounds));
  }

  /**
   * Shares max_bytes out again, since the broker filled it without knowing of the cold partitions.
   */
  private void shareMaxBytes() {
    int room = request.body().maxBytes();
    boolean first = true;
    List<PartitionReply> filled =
        parts.stream().filter(part -> part.batches().isReadable()).toList();
    for (PartitionReply part : turns.leastServedFirst(filled, PartitionReply::key)) {
      ByteBuf batches = part.batches();
      boolean cold = part.data().records() instanceof BufferRecords;
      int limit = Math.min(room, part.fetch().maxBytes());
      int size =
          cold
              ? BatchBuffers.fittingOfWhole(batches, limit, first)
              : BatchBuffers.fitting(batches, limit, first);
      if (size > 0) {
        passTurn(part, size < batches.readableBytes());
        room = Math.max(0, room - size);
        first = false;
      }
      if (cold) {
        context.metrics().coldBytes(name(part), part.data().partitionIndex(), size);
        context.quota().charge(client.forQuota(), size);
        part.data().setRecords(new BufferRecords(batches.slice(0, size)));
      } else {
        part.data().setRecords(MemoryRecords.readableRecords(batches.nioBuffer(0, size)));
      }
    }
  }

  private void passTurn(PartitionReply part, boolean wasCut) {
    ColdAnswer.Records cold = leases.get(part.key());
    if (cold != null && turns.takesTurns() && cold.read().endsInChunk() && !wasCut) {
      turns.keepTurn(part.key());
    } else {
      turns.markServed(part.key());
    }
  }

  private String name(PartitionReply part) {
    return part.key().name(context.directory()).orElse("unknown");
  }
}
