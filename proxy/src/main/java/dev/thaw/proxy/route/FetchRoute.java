package dev.thaw.proxy.route;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.Peek;
import dev.thaw.protocol.Replies;
import dev.thaw.protocol.Request;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.Asked.Sent;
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
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;

/** Prepares one connection's fetches for the broker. {@link FetchReply} finishes them. */
final class FetchRoute implements AutoCloseable {
  private final Archives archives;
  private final BrokerAddresses addresses;
  private final ColdReads coldReads;
  private final Detours detours = new Detours();

  private final String clientAddress;

  /** The config's revision when a full fetch with no served topic began a session, or -1. */
  private int hotSince = -1;

  FetchRoute(
      Archives archives, BrokerAddresses addresses, EventExecutor loop, String clientAddress) {
    this.clientAddress = clientAddress;
    this.archives = archives;
    this.addresses = addresses;
    this.coldReads = new ColdReads(new ColdFetch(archives), archives.shares(), loop);
  }

  Exchange plan(RequestHead head, ByteBuf frame) {
    long began = System.nanoTime();
    int revision = archives.revision().getAsInt();
    Request<FetchRequestData> request = Request.decode(head, frame, new FetchRequestData());
    FetchRequestData body = request.body();
    boolean served =
        FetchRequest.replicaId(body) < 0 && body.topics().stream().anyMatch(this::mayBeServed);
    boolean incremental = body.sessionEpoch() > FetchMetadata.INITIAL_EPOCH;
    if (incremental && (served || hotSince != revision)) {
      // A session hides offsets from the proxy. This makes the client start over with a full fetch.
      return new Exchange.Answer(
          Replies.encode(
              head,
              new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code())));
    }
    hotSince = served ? -1 : revision;
    if (!served) {
      return new Exchange.Forward(
          frame.retain(), reply -> completedFuture(hot(readdress(head, reply), began)));
    }

    // The session id stays, so that the broker closes the session that it may still have.
    body.setSessionEpoch(FetchMetadata.FINAL_EPOCH).setForgottenTopicsData(List.of());
    Map<WirePartition, Asked> asked = new HashMap<>();
    for (FetchTopic topic : body.topics()) {
      for (FetchPartition partition : topic.partitions()) {
        WirePartition key =
            new WirePartition(topic.topic(), topic.topicId(), partition.partition());
        long offset = partition.fetchOffset();
        asked.put(
            key, new Asked(key, offset, partition.partitionMaxBytes(), redirect(key, partition)));
      }
    }
    return new Exchange.Forward(request.encode(), reply -> finish(request, asked, reply, began));
  }

  boolean hasReadCold() {
    return coldReads.hasHadTurns();
  }

  @Override
  public void close() {
    coldReads.close();
  }

  private boolean mayBeServed(FetchTopic topic) {
    Optional<String> name =
        new WirePartition(topic.topic(), topic.topicId(), 0).name(archives.directory());
    return name.isEmpty() || name.flatMap(archives.served()).isPresent();
  }

  private Sent redirect(WirePartition key, FetchPartition partition) {
    OptionalLong detour = detours.take(key, partition.fetchOffset());
    if (detour.isPresent()) {
      partition.setFetchOffset(detour.getAsLong()).setLastFetchedEpoch(-1);
      return Sent.DETOURED;
    }
    Sent sent =
        detours.isLeftToBroker(key, partition.fetchOffset())
            ? Sent.AS_ASKED
            : Diversion.of(archives, key, partition.fetchOffset());
    if (sent == Sent.PROVOKED) {
      partition.setFetchOffset(Long.MAX_VALUE).setLastFetchedEpoch(-1);
    }
    return sent;
  }

  private CompletableFuture<ByteBuf> finish(
      Request<FetchRequestData> request,
      Map<WirePartition, Asked> asked,
      ByteBuf reply,
      long began) {
    RequestHead head = request.head();
    if (asked.values().stream().allMatch(one -> one.sent() == Sent.AS_ASKED)
        && !Peek.fetchNeedsEditing(head.version(), reply)) {
      return completedFuture(hot(reply.retain(), began));
    }
    archives.traffic().hotBytes(reply.readableBytes());
    // A copy, since its hot records must outlive this call.
    FetchResponseData body =
        Replies.decode(
            head, Unpooled.wrappedBuffer(ByteBufUtil.getBytes(reply)), new FetchResponseData());
    addresses.rewrite(body, head.version());
    ColdShares.Client client =
        new ColdShares.Client(clientAddress, requireNonNullElse(request.header().clientId(), ""));
    return new FetchReply(archives, coldReads, detours, client, request, asked, body)
        .complete()
        .whenComplete((frame, failure) -> archives.traffic().fetched(true, began));
  }

  private ByteBuf hot(ByteBuf reply, long began) {
    archives.traffic().hotBytes(reply.readableBytes());
    archives.traffic().fetched(false, began);
    return reply;
  }

  private ByteBuf readdress(RequestHead head, ByteBuf reply) {
    return BrokerAddresses.inReplyTo(head) && Peek.fetchNeedsEditing(head.version(), reply)
        ? Replies.edit(
            head, reply, new FetchResponseData(), body -> addresses.rewrite(body, head.version()))
        : reply.retain();
  }
}
