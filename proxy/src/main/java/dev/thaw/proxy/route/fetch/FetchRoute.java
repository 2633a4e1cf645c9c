package dev.thaw.proxy.route.fetch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.FramePeek;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.FetchingClient;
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
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/**
 * Handles one connection's Fetch requests, on its event loop.
 *
 * <p>The broker alone decides who may read. Its out-of-range reply is the permission to read
 * Iceberg, and {@link GrantedFetches} lets this connection reuse it for a moment. Every other fetch
 * goes to the broker first. Where Iceberg should answer an offset that the broker still has, {@link
 * TopicHistory#brokerOffset} has the broker asked for one beyond the log. A reply that needs no
 * change passes through uncopied, and {@link FetchReply} completes any other.
 */
public final class FetchRoute implements AutoCloseable {
  /** Opening a session costs the broker, and a client that is still replaying would lose it. */
  private static final int HOT_REPLIES_BEFORE_SESSION = 16;

  /** A redirect, its failure and the read that replaces it can take one trip to the broker each. */
  private static final int MAX_TRIPS = 4;

  /** One client's fetch, on its way to the broker for the {@code trip}th time. */
  private record Attempt(
      DecodedRequest<FetchRequestData> request,
      Map<WirePartition, PartitionFetch> fetches,
      BrokerChannel channel,
      long began,
      long askedAt,
      int trip) {}

  private final RouteContext context;
  private final TopicHistories histories;
  private final BrokerAddresses addresses;
  private final FetchState state;
  private final GapRedirects redirects;
  private final ReadGrants grants;
  private final GrantedFetches grantedFetches;
  private final String clientAddress;
  private @Nullable FetchSession session;
  private long hotReplies;
  private String clientSoftware = "";

  public FetchRoute(
      RouteContext context,
      TopicHistories histories,
      BrokerAddresses addresses,
      EventExecutor loop,
      String clientAddress) {
    this.clientAddress = clientAddress;
    this.context = context;
    this.histories = histories;
    this.addresses = addresses;
    this.state = FetchState.of(context, histories, loop);
    this.redirects = state.redirects();
    this.grants = state.grants();
    this.grantedFetches = new GrantedFetches(state);
  }

  public RequestPlan plan(RequestHead head, ByteBuf frame, BrokerChannel channel) {
    long began = System.nanoTime();
    DecodedRequest<FetchRequestData> request =
        DecodedRequest.decode(head, frame, new FetchRequestData());
    if (FetchRequest.replicaId(request.body()) >= 0) {
      return new RequestPlan.Forward(
          frame.retain(), reply -> completedFuture(countHot(readdress(head, reply), began)));
    }
    if (request.body().sessionEpoch() > FetchMetadata.INITIAL_EPOCH) {
      grants.endAll();
      return planIncremental(request, frame, began);
    }
    boolean hasSession =
        request.body().sessionId() != FetchMetadata.INVALID_SESSION_ID
            || (session != null && session.id() != FetchMetadata.INVALID_SESSION_ID);
    Optional<RequestPlan> granted =
        hasSession || !channel.isFree()
            ? Optional.empty()
            : grantedFetches.plan(
                request,
                client(request),
                channel,
                began,
                () -> planFull(request, request::encode, channel, began));
    return granted.orElseGet(() -> planFull(request, frame::retain, channel, began));
  }

  /** Call this when the connection's user may change. */
  public void endGrants() {
    grants.endAll();
  }

  /** Takes the name that the client has given its library. */
  public void noteSoftware(String name) {
    clientSoftware = name;
  }

  public boolean hasReadCold() {
    return state.turns().hasServedAny();
  }

  @Override
  public void close() {
    state.coldReads().close();
    state.turns().close();
  }

  private FetchingClient client(DecodedRequest<FetchRequestData> request) {
    return new FetchingClient(
        clientAddress,
        requireNonNullElse(request.header().clientId(), ""),
        clientSoftware,
        request.head().version());
  }

  /**
   * Only the broker answers in a session. If Iceberg is needed, the client must send a full fetch.
   */
  private RequestPlan planIncremental(
      DecodedRequest<FetchRequestData> request, ByteBuf frame, long began) {
    RequestHead head = request.head();
    FetchSession open = session;
    if (open == null || open.id() != request.body().sessionId() || !open.update(request.body())) {
      return new RequestPlan.Answer(refuseSession(head));
    }
    boolean served = open.hasServedTopics();
    return new RequestPlan.Forward(
        frame.retain(),
        reply ->
            served && FramePeek.fetchNeedsEditing(head.version(), reply)
                ? completedFuture(refuseSession(head))
                : finishHot(head, reply, began));
  }

  private ByteBuf refuseSession(RequestHead head) {
    hotReplies = 0;
    if (session != null) {
      session.end();
    }
    return ReplyCodec.encode(
        head, new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
  }

  private RequestPlan.Forward planFull(
      DecodedRequest<FetchRequestData> request,
      Supplier<ByteBuf> unchanged,
      BrokerChannel channel,
      long began) {
    long askedAt = System.nanoTime();
    RequestHead head = request.head();
    FetchRequestData body = request.body();
    FetchSession earlier = session;
    FetchSession next = new FetchSession(context, this::isHot);
    session = next;
    if (body.topics().stream()
        .noneMatch(
            topic -> context.mayServe(new WirePartition(topic.topic(), topic.topicId(), 0)))) {
      grants.endAll();
      return new RequestPlan.Forward(
          unchanged.get(),
          reply -> {
            next.opened(FramePeek.fetchSessionId(head.version(), reply));
            return finishHot(head, reply, began);
          });
    }

    if (earlier != null && body.sessionId() == FetchMetadata.INVALID_SESSION_ID) {
      // The client has forgotten its last session. Naming it here makes the broker close it.
      body.setSessionId(head.version() >= 7 ? earlier.id() : FetchMetadata.INVALID_SESSION_ID);
    }
    boolean opens =
        body.sessionEpoch() == FetchMetadata.INITIAL_EPOCH
            && hotReplies >= HOT_REPLIES_BEFORE_SESSION
            && next.update(body);
    Map<WirePartition, PartitionFetch> fetches = rewriteOffsets(body);
    if (!opens) {
      next.end();
      body.setSessionEpoch(FetchMetadata.FINAL_EPOCH).setForgottenTopicsData(List.of());
    }
    return new RequestPlan.Forward(
        request.encode(),
        reply -> {
          next.opened(FramePeek.fetchSessionId(head.version(), reply));
          return finish(new Attempt(request, fetches, channel, began, askedAt, 1), reply);
        });
  }

  private Map<WirePartition, PartitionFetch> rewriteOffsets(FetchRequestData body) {
    Map<WirePartition, PartitionFetch> fetches = new HashMap<>();
    for (FetchTopic topic : body.topics()) {
      for (FetchPartition partition : topic.partitions()) {
        WirePartition key =
            new WirePartition(topic.topic(), topic.topicId(), partition.partition());
        PartitionFetch asked = PartitionFetch.of(key, partition, BrokerOffset.UNCHANGED);
        fetches.put(key, asked.sentAs(rewriteOffset(key, partition)));
      }
    }
    return fetches;
  }

  private BrokerOffset rewriteOffset(WirePartition key, FetchPartition partition) {
    OptionalLong afterGap = redirects.take(key, partition.fetchOffset());
    if (afterGap.isPresent()) {
      partition.setFetchOffset(afterGap.getAsLong()).setLastFetchedEpoch(-1);
      return BrokerOffset.AFTER_GAP;
    }
    BrokerOffset sent = brokerOffset(key, partition.fetchOffset());
    if (sent == BrokerOffset.BEYOND_LOG) {
      partition.setFetchOffset(Long.MAX_VALUE).setLastFetchedEpoch(-1);
    }
    return sent;
  }

  private BrokerOffset brokerOffset(WirePartition key, long offset) {
    return redirects.isLeftToBroker(key, offset)
        ? BrokerOffset.UNCHANGED
        : histories
            .known(key)
            .map(history -> history.brokerOffset(key, offset))
            .orElse(BrokerOffset.UNDECIDED);
  }

  private boolean isHot(WirePartition key, long offset) {
    return brokerOffset(key, offset) == BrokerOffset.UNCHANGED;
  }

  private CompletableFuture<ByteBuf> finish(Attempt attempt, ByteBuf reply) {
    DecodedRequest<FetchRequestData> request = attempt.request;
    RequestHead head = request.head();
    if (attempt.fetches.values().stream()
            .allMatch(one -> one.brokerOffset() == BrokerOffset.UNCHANGED)
        && !FramePeek.fetchNeedsEditing(head.version(), reply)) {
      hotReplies++;
      attempt.fetches.keySet().forEach(grants::end);
      return completedFuture(countHot(reply.retain(), attempt.began));
    }
    hotReplies = 0;
    FetchResponseData body = decodeCopy(head, reply);
    int brokersSession = body.sessionId();
    // Editing the reply makes the broker's session state wrong, so the client gets no session.
    body.setSessionId(FetchMetadata.INVALID_SESSION_ID);
    grants.noteReply(attempt.askedAt, attempt.fetches, body);
    FetchReply edited =
        new FetchReply(state, client(request), attempt.began, request, attempt.fetches, body);
    return edited
        .complete()
        .thenCompose(
            frame -> {
              if (edited.needsAnotherTrip()
                  && attempt.trip < MAX_TRIPS
                  && attempt.channel.isFree()) {
                frame.release();
                return askAgain(attempt, brokersSession);
              }
              context.metrics().fetched(true, attempt.began);
              return completedFuture(frame);
            });
  }

  /**
   * Repeats the fetch at once, since kafka-go hangs up at an empty reply and would lose the
   * redirects.
   */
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
                    last.fetches.get(
                        new WirePartition(topic.topic(), topic.topicId(), partition.partition())))
                .offset());
      }
    }
    Attempt next =
        new Attempt(
            last.request,
            rewriteOffsets(body),
            last.channel,
            last.began,
            System.nanoTime(),
            last.trip + 1);
    return last.channel.ask(
        last.request.head(),
        new RequestPlan.Forward(last.request.encode(), reply -> finish(next, reply)));
  }

  private CompletableFuture<ByteBuf> finishHot(RequestHead head, ByteBuf reply, long began) {
    if (!FramePeek.fetchNeedsEditing(head.version(), reply)) {
      return completedFuture(countHot(reply.retain(), began));
    }
    FetchResponseData body = decodeCopy(head, reply);
    return UnservedTopicFetch.guard(context, head.version(), body)
        .thenApply(
            guarded -> {
              context.metrics().fetched(false, began);
              return ReplyCodec.encode(head, body);
            });
  }

  /**
   * Decodes a copy of the reply, since its hot records outlive the call, and puts Thaw's addresses
   * in.
   */
  private FetchResponseData decodeCopy(RequestHead head, ByteBuf reply) {
    context.metrics().hotBytes(reply.readableBytes());
    FetchResponseData body =
        ReplyCodec.decode(
            head, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(reply)), new FetchResponseData());
    addresses.rewrite(body, head.version());
    return body;
  }

  private ByteBuf countHot(ByteBuf reply, long began) {
    context.metrics().hotBytes(reply.readableBytes());
    context.metrics().fetched(false, began);
    return reply;
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return BrokerAddresses.inReplyTo(head) && FramePeek.fetchNeedsEditing(head.version(), reply)
        ? ReplyCodec.edit(
            head, reply, new FetchResponseData(), body -> addresses.rewrite(body, head.version()))
        : reply.retain();
  }
}
