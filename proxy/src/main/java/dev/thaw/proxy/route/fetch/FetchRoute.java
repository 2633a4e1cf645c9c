package dev.thaw.proxy.route.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.FramePeek;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.fetch.PartitionFetch.Sent;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.util.concurrent.EventExecutor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/** Prepares one connection's fetches for the broker. {@link FetchReply} finishes them. */
public final class FetchRoute implements AutoCloseable {
  /** Opening a session costs the broker, and a client that is still replaying would lose it. */
  private static final int HOT_REPLIES_BEFORE_SESSION = 16;

  /** A detour, its failure and the read that replaces it can take a trip each. */
  private static final int MAX_TRIPS = 4;

  /** One client's fetch, on its way to the broker for the {@code trip}th time. */
  private record Attempt(
      DecodedRequest<FetchRequestData> request,
      Map<WirePartition, PartitionFetch> asked,
      BrokerChannel line,
      long began,
      int trip) {}

  private final RouteContext archives;
  private final BrokerAddresses addresses;
  private final PendingColdReads coldReads;
  private final GapRedirects detours = new GapRedirects();
  private final String clientAddress;
  private @Nullable FetchSession session;
  private long hotReplies;

  public FetchRoute(
      RouteContext archives, BrokerAddresses addresses, EventExecutor loop, String clientAddress) {
    this.clientAddress = clientAddress;
    this.archives = archives;
    this.addresses = addresses;
    this.coldReads =
        new PendingColdReads(new ColdPartitionReader(archives), archives.shares(), loop);
  }

  public RequestPlan plan(RequestHead head, ByteBuf frame, BrokerChannel line) {
    long began = System.nanoTime();
    DecodedRequest<FetchRequestData> request =
        DecodedRequest.decode(head, frame, new FetchRequestData());
    if (FetchRequest.replicaId(request.body()) >= 0) {
      return new RequestPlan.Forward(
          frame.retain(), reply -> completedFuture(hot(readdress(head, reply), began)));
    }
    return request.body().sessionEpoch() > FetchMetadata.INITIAL_EPOCH
        ? incremental(request, frame, began)
        : full(request, frame, line, began);
  }

  public boolean hasReadCold() {
    return coldReads.hasHadTurns();
  }

  @Override
  public void close() {
    coldReads.close();
  }

  /** Iceberg takes no part in a session: where it is needed, the client must start over. */
  private RequestPlan incremental(
      DecodedRequest<FetchRequestData> request, ByteBuf frame, long began) {
    RequestHead head = request.head();
    FetchSession open = session;
    if (open == null || open.id() != request.body().sessionId() || !open.follow(request.body())) {
      return new RequestPlan.Answer(startOver(head));
    }
    boolean served = open.hasServedTopics();
    return new RequestPlan.Forward(
        frame.retain(),
        reply ->
            served && FramePeek.fetchNeedsEditing(head.version(), reply)
                ? completedFuture(startOver(head))
                : passOn(head, reply, began));
  }

  private ByteBuf startOver(RequestHead head) {
    hotReplies = 0;
    if (session != null) {
      session.end();
    }
    return ReplyCodec.encode(
        head, new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
  }

  private RequestPlan full(
      DecodedRequest<FetchRequestData> request, ByteBuf frame, BrokerChannel line, long began) {
    RequestHead head = request.head();
    FetchRequestData body = request.body();
    FetchSession earlier = session;
    FetchSession next = new FetchSession(archives, this::isBrokers);
    session = next;
    if (body.topics().stream()
        .noneMatch(
            topic -> archives.mayServe(new WirePartition(topic.topic(), topic.topicId(), 0)))) {
      return new RequestPlan.Forward(
          frame.retain(),
          reply -> {
            next.opened(FramePeek.fetchSessionId(head.version(), reply));
            return passOn(head, reply, began);
          });
    }

    if (earlier != null && body.sessionId() == FetchMetadata.INVALID_SESSION_ID) {
      // The broker closes the session that a full fetch names, and the client has forgotten this
      // one.
      body.setSessionId(head.version() >= 7 ? earlier.id() : FetchMetadata.INVALID_SESSION_ID);
    }
    boolean opens =
        body.sessionEpoch() == FetchMetadata.INITIAL_EPOCH
            && hotReplies >= HOT_REPLIES_BEFORE_SESSION
            && next.follow(body);
    Map<WirePartition, PartitionFetch> asked = redirect(body);
    if (!opens) {
      next.end();
      body.setSessionEpoch(FetchMetadata.FINAL_EPOCH).setForgottenTopicsData(List.of());
    }
    return new RequestPlan.Forward(
        request.encode(),
        reply -> {
          next.opened(FramePeek.fetchSessionId(head.version(), reply));
          return finish(new Attempt(request, asked, line, began, 1), reply);
        });
  }

  private Map<WirePartition, PartitionFetch> redirect(FetchRequestData body) {
    Map<WirePartition, PartitionFetch> asked = new HashMap<>();
    for (FetchTopic topic : body.topics()) {
      for (FetchPartition partition : topic.partitions()) {
        WirePartition key =
            new WirePartition(topic.topic(), topic.topicId(), partition.partition());
        long offset = partition.fetchOffset();
        asked.put(
            key,
            new PartitionFetch(
                key, offset, partition.partitionMaxBytes(), redirect(key, partition)));
      }
    }
    return asked;
  }

  private Sent redirect(WirePartition key, FetchPartition partition) {
    OptionalLong detour = detours.take(key, partition.fetchOffset());
    if (detour.isPresent()) {
      partition.setFetchOffset(detour.getAsLong()).setLastFetchedEpoch(-1);
      return Sent.DETOURED;
    }
    Sent sent = diversion(key, partition.fetchOffset());
    if (sent == Sent.PROVOKED) {
      partition.setFetchOffset(Long.MAX_VALUE).setLastFetchedEpoch(-1);
    }
    return sent;
  }

  private Sent diversion(WirePartition key, long offset) {
    return detours.isLeftToBroker(key, offset)
        ? Sent.AS_ASKED
        : WatermarkCheck.of(archives, key, offset);
  }

  private boolean isBrokers(WirePartition key, long offset) {
    return diversion(key, offset) == Sent.AS_ASKED;
  }

  private CompletableFuture<ByteBuf> finish(Attempt attempt, ByteBuf reply) {
    DecodedRequest<FetchRequestData> request = attempt.request;
    RequestHead head = request.head();
    if (attempt.asked.values().stream().allMatch(one -> one.sent() == Sent.AS_ASKED)
        && !FramePeek.fetchNeedsEditing(head.version(), reply)) {
      hotReplies++;
      return completedFuture(hot(reply.retain(), attempt.began));
    }
    hotReplies = 0;
    FetchResponseData body = copy(head, reply);
    int brokersSession = body.sessionId();
    // The broker's idea of what this client has seen is about to become wrong.
    body.setSessionId(FetchMetadata.INVALID_SESSION_ID);
    ColdReadQuota.Client client =
        new ColdReadQuota.Client(
            clientAddress, requireNonNullElse(request.header().clientId(), ""));
    FetchReply edited =
        new FetchReply(archives, coldReads, detours, client, request, attempt.asked, body);
    return edited
        .complete()
        .thenCompose(
            frame -> {
              if (edited.needsAnotherTrip() && attempt.trip < MAX_TRIPS && attempt.line.isFree()) {
                frame.release();
                return askAgain(attempt, brokersSession);
              }
              archives.traffic().fetched(true, attempt.began);
              return completedFuture(frame);
            });
  }

  /** kafka-go hangs up at an empty reply, and what this connection has learnt would be lost. */
  private CompletableFuture<ByteBuf> askAgain(Attempt last, int brokersSession) {
    FetchRequestData body =
        last.request
            .body()
            .setSessionId(brokersSession)
            .setSessionEpoch(FetchMetadata.FINAL_EPOCH)
            .setForgottenTopicsData(List.of());
    for (FetchTopic topic : body.topics()) {
      for (FetchPartition partition : topic.partitions()) {
        partition.setFetchOffset(
            requireNonNull(
                    last.asked.get(
                        new WirePartition(topic.topic(), topic.topicId(), partition.partition())))
                .offset());
      }
    }
    Attempt next = new Attempt(last.request, redirect(body), last.line, last.began, last.trip + 1);
    return last.line.askAgain(
        last.request.head(),
        new RequestPlan.Forward(last.request.encode(), reply -> finish(next, reply)));
  }

  private CompletableFuture<ByteBuf> passOn(RequestHead head, ByteBuf reply, long began) {
    if (!FramePeek.fetchNeedsEditing(head.version(), reply)) {
      return completedFuture(hot(reply.retain(), began));
    }
    FetchResponseData body = copy(head, reply);
    return UnservedTopicFetch.guard(archives, head.version(), body)
        .thenApply(
            guarded -> {
              archives.traffic().fetched(false, began);
              return ReplyCodec.encode(head, body);
            });
  }

  /** The reply with Thaw's addresses. It is a copy, since its hot records must outlive the call. */
  private FetchResponseData copy(RequestHead head, ByteBuf reply) {
    archives.traffic().hotBytes(reply.readableBytes());
    FetchResponseData body =
        ReplyCodec.decode(
            head, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(reply)), new FetchResponseData());
    addresses.rewrite(body, head.version());
    return body;
  }

  private ByteBuf hot(ByteBuf reply, long began) {
    archives.traffic().hotBytes(reply.readableBytes());
    archives.traffic().fetched(false, began);
    return reply;
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return BrokerAddresses.inReplyTo(head) && FramePeek.fetchNeedsEditing(head.version(), reply)
        ? ReplyCodec.edit(
            head, reply, new FetchResponseData(), body -> addresses.rewrite(body, head.version()))
        : reply.retain();
  }
}
