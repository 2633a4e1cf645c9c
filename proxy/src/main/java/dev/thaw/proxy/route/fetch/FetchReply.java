package dev.thaw.proxy.route.fetch;

import static java.util.Objects.requireNonNull;

import dev.thaw.protocol.BufferRecords;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.fetch.PartitionFetch.Sent;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.record.BatchBuffers;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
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

/** Turns the broker's reply to one fetch into the client's. Confined to the event loop. */
final class FetchReply {
  /** Even a client that asks for no wait must not spin while storage is slow. */
  private static final Duration MIN_WAIT = Duration.ofMillis(50);

  /** Out-of-range ends the broker's long poll, so hot records wait for the next fetch. */
  private static final Duration MAX_WAIT_BESIDE_HOT = Duration.ofMillis(100);

  private record Part(PartitionFetch asked, PartitionData data) {
    WirePartition key() {
      return asked.partition();
    }

    boolean has(Errors error) {
      return data.errorCode() == error.code();
    }

    ByteBuf batches() {
      return data.records() instanceof BufferRecords cold
          ? cold.batches()
          : data.records() instanceof MemoryRecords hot
              ? Unpooled.wrappedBuffer(hot.buffer())
              : Unpooled.EMPTY_BUFFER;
    }
  }

  private final RouteContext archives;
  private final PendingColdReads coldReads;
  private final GapRedirects detours;
  private final ColdReadQuota.Client client;
  private final DecodedRequest<FetchRequestData> request;
  private final FetchResponseData body;
  private final List<Part> parts = new ArrayList<>();
  private final List<ColdAnswer> leases = new ArrayList<>();
  private boolean hasLearnt;
  private boolean isEmpty;

  FetchReply(
      RouteContext archives,
      PendingColdReads coldReads,
      GapRedirects detours,
      ColdReadQuota.Client client,
      DecodedRequest<FetchRequestData> request,
      Map<WirePartition, PartitionFetch> asked,
      FetchResponseData body) {
    this.archives = archives;
    this.coldReads = coldReads;
    this.detours = detours;
    this.client = client;
    this.request = request;
    this.body = body;
    for (FetchableTopicResponse topic : body.responses()) {
      for (PartitionData data : topic.partitions()) {
        parts.add(
            new Part(
                requireNonNull(
                    asked.get(
                        new WirePartition(topic.topic(), topic.topicId(), data.partitionIndex()))),
                data));
      }
    }
  }

  CompletableFuture<ByteBuf> complete() {
    CompletableFuture<?>[] undecided =
        parts.stream()
            .filter(part -> part.asked.sent() == Sent.UNDECIDED && part.has(Errors.NONE))
            .map(part -> WatermarkCheck.settle(archives, part.key()))
            .toArray(CompletableFuture<?>[]::new);
    return undecided.length == 0
        ? addColdParts()
        : CompletableFuture.allOf(undecided)
            .thenComposeAsync(settled -> addColdParts(), coldReads.loop());
  }

  /**
   * Whether the finished reply is empty only because the broker should have been asked otherwise.
   */
  boolean needsAnotherTrip() {
    return hasLearnt && isEmpty;
  }

  static Errors retriable(short version) {
    return version <= 5 ? Errors.NOT_LEADER_OR_FOLLOWER : Errors.KAFKA_STORAGE_ERROR;
  }

  private CompletableFuture<ByteBuf> addColdParts() {
    List<Part> cold = new ArrayList<>();
    boolean worthSending = false;
    int held = 0;
    for (Part part : parts) {
      if (part.has(Errors.OFFSET_OUT_OF_RANGE)) {
        cold.add(part);
      } else if (part.has(Errors.NONE) && !isUsable(part)) {
        empty(part);
        hasLearnt = true;
        worthSending = true;
      } else if (part.has(Errors.NONE) && stopsAtGap(part)) {
        held++;
      } else {
        worthSending |= !part.has(Errors.NONE) || part.batches().isReadable();
      }
    }
    Duration wait =
        Collections.max(List.of(MIN_WAIT, Duration.ofMillis(request.body().maxWaitMs())));
    return coldReads
        .gather(
            client,
            cold.stream().map(Part::asked).toList(),
            request.body().maxBytes(),
            cold.size() + held < parts.size()
                ? Collections.min(List.of(wait, MAX_WAIT_BESIDE_HOT))
                : wait,
            worthSending || cold.size() + held == 0)
        .thenApply(ready -> encode(cold));
  }

  /** Whether the broker's records are the ones that this client should get. */
  private boolean isUsable(Part part) {
    return switch (part.asked.sent()) {
      case AS_ASKED, PROVOKED -> true;
      case UNDECIDED ->
          WatermarkCheck.of(archives, part.key(), part.asked.offset()) != Sent.PROVOKED;
      case DETOURED -> detours.arrived(part.key(), part.batches());
    };
  }

  /**
   * While the table cannot be loaded, it may have a tombstone where the broker has a gap. So this
   * cuts the records off at the first gap, and returns whether that left none.
   */
  private boolean stopsAtGap(Part part) {
    if (part.asked.sent() != Sent.UNDECIDED
        || !WatermarkCheck.mayHideTombstones(archives, part.key(), part.data.logStartOffset())) {
      return false;
    }
    ByteBuf whole =
        part.batches().slice(0, BatchBuffers.fitting(part.batches(), Integer.MAX_VALUE, true));
    int size = BatchBuffers.consecutive(whole, part.asked.offset());
    if (size < whole.readableBytes()) {
      part.data.setRecords(MemoryRecords.readableRecords(whole.nioBuffer(0, size)));
    }
    if (size > 0 || !whole.isReadable()) {
      return false;
    }
    archives
        .incidents()
        .coldError(
            name(part),
            part.key().partition(),
            new IllegalStateException(
                "its table cannot be loaded, and may have tombstones that Kafka has cleaned away."
                    + " If it is gone for good, run `thaw forget`"));
    part.data.setErrorCode(retriable(request.head().version()).code());
    return true;
  }

  private ByteBuf encode(List<Part> cold) {
    try {
      cold.forEach(this::fillIn);
      if (!leases.isEmpty()) {
        shareMaxBytes();
      }
      isEmpty =
          parts.stream().allMatch(part -> part.has(Errors.NONE) && !part.batches().isReadable());
      return ReplyCodec.encode(request.head(), body);
    } finally {
      leases.forEach(ColdAnswer::release);
    }
  }

  private void fillIn(Part part) {
    Optional<CompletableFuture<ColdAnswer>> ended = coldReads.takeEnded(part.key());
    if (ended.isEmpty()) {
      notYet(part);
      return;
    }
    try {
      ColdAnswer answer = ended.get().join();
      if (answer instanceof ColdAnswer.Records records) {
        leases.add(records);
        fillIn(part, records);
        return;
      }
      if (answer instanceof ColdAnswer.AtEnd end) {
        empty(part);
        report(part, end.bounds()).setLogStartOffset(end.start());
      } else if (answer instanceof ColdAnswer.LeaveToBroker left) {
        detours.leaveToBroker(part.key(), left.offsets());
        hasLearnt = true;
        empty(part);
      } else if (answer instanceof ColdAnswer.OutOfRange) {
        part.data.setErrorCode(Errors.OFFSET_OUT_OF_RANGE.code());
      } else if (part.asked.provoked() || part.asked.sent() == Sent.DETOURED) {
        // The client never asked for the offset that the broker refused.
        empty(part);
      } else if (answer instanceof ColdAnswer.AskTheLeader) {
        part.data.setErrorCode(Errors.NOT_LEADER_OR_FOLLOWER.code());
      }
    } catch (CompletionException e) {
      archives.incidents().coldError(name(part), part.key().partition(), e);
      part.data.setErrorCode(retriable(request.head().version()).code());
    }
    coldReads.hadTurn(part.key());
  }

  private void fillIn(Part part, ColdAnswer.Records records) {
    ColdBatches slice = records.slice();
    LogBounds bounds = records.bounds();
    empty(part);
    report(part, bounds).setLogStartOffset(records.start());
    boolean brokerHasMore = slice.next() >= bounds.logStart() && slice.next() < bounds.lastStable();
    if (slice.gap()
        && brokerHasMore
        && detours.plan(part.key(), new Range(part.asked.offset(), slice.next()))) {
      hasLearnt = true;
    } else {
      part.data.setRecords(new BufferRecords(slice.batches()));
    }
  }

  private void notYet(Part part) {
    empty(part);
    archives
        .offsets()
        .known(new TopicPartition(name(part), part.key().partition()))
        .filter(bounds -> bounds.lastStable() > part.asked.offset())
        .ifPresent(bounds -> report(part, bounds));
  }

  /**
   * The broker filled max_bytes without knowing of the cold partitions, so all of it is dealt anew.
   */
  private void shareMaxBytes() {
    int room = request.body().maxBytes();
    boolean first = true;
    for (Part part : coldReads.inTurn(parts, Part::key)) {
      ByteBuf batches = part.batches();
      boolean cold = part.data.records() instanceof BufferRecords;
      int limit = Math.min(room, part.asked.maxBytes());
      int size =
          cold
              ? BatchBuffers.fittingOfWhole(batches, limit, first)
              : BatchBuffers.fitting(batches, limit, first);
      if (size > 0) {
        coldReads.hadTurn(part.key());
        room = Math.max(0, room - size);
        first = false;
      }
      if (cold) {
        archives.traffic().coldBytes(name(part), part.data.partitionIndex(), size);
        archives.shares().charge(client, size);
        part.data.setRecords(new BufferRecords(batches.slice(0, size)));
      } else if (batches.isReadable()) {
        part.data.setRecords(MemoryRecords.readableRecords(batches.nioBuffer(0, size)));
      }
    }
  }

  private String name(Part part) {
    return part.key().name(archives.directory()).orElse("unknown");
  }

  private static PartitionData report(Part part, LogBounds bounds) {
    return part.data
        .setHighWatermark(bounds.highWatermark())
        .setLastStableOffset(bounds.lastStable());
  }

  /** No error and no records: the client simply asks again. */
  private static void empty(Part part) {
    part.data
        .setErrorCode(Errors.NONE.code())
        .setRecords(MemoryRecords.EMPTY)
        .setAbortedTransactions(List.of())
        .setHighWatermark(-1)
        .setLastStableOffset(-1);
  }
}
