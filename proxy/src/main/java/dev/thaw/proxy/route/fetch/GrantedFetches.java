package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.served.BrokerChannel;
import dev.thaw.proxy.route.served.FetchingClient;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Answers one connection's fetches without the broker while {@link ReadGrants} allows it, and
 * renews the grants beside them. It is confined to the event loop.
 */
final class GrantedFetches {
  private final FetchState state;
  private final ReadGrants grants;
  private boolean isRenewing;

  GrantedFetches(FetchState state) {
    this.state = state;
    this.grants = state.grants();
  }

  /**
   * Returns nothing unless every partition of the fetch has a grant.
   *
   * @param viaBroker is used after all if reading on gives the client no records
   */
  Optional<RequestPlan> plan(
      DecodedRequest<FetchRequestData> request,
      FetchingClient client,
      BrokerChannel channel,
      long began,
      Supplier<RequestPlan.Forward> viaBroker) {
    Map<WirePartition, PartitionFetch> fetches = grants.covering(request.body()).orElse(null);
    if (fetches == null) {
      return Optional.empty();
    }
    if (!isRenewing && grants.needRenewal(fetches.keySet())) {
      renew(request, channel, began);
    }
    return Optional.of(
        new RequestPlan.AnswerInTurn(
            () ->
                new FetchReply(state, client, began, request, fetches, emptyReplyTo(request.body()))
                    .completeUnderGrants()
                    .thenCompose(
                        reply -> {
                          if (reply.isEmpty() && channel.isFree()) {
                            return channel.ask(request.head(), viaBroker.get());
                          }
                          state.context().metrics().fetched(true, began);
                          return completedFuture(reply.orElseGet(() -> giveUp(request)));
                        })));
  }

  /** The client has sent more, which this fetch must not overtake. It will fetch again. */
  private ByteBuf giveUp(DecodedRequest<FetchRequestData> request) {
    grants.endAll();
    return ReplyCodec.encode(request.head(), emptyReplyTo(request.body()));
  }

  private void renew(
      DecodedRequest<FetchRequestData> request, BrokerChannel channel, long askedAt) {
    RequestHead head = request.head();
    ByteBuf renewal =
        new DecodedRequest<>(head, request.header(), ReadGrants.renewal(request.body())).encode();
    isRenewing = true;
    channel.ask(
        head,
        new RequestPlan.Forward(
            renewal,
            reply -> {
              grants.noteRenewal(askedAt, ReplyCodec.decode(head, reply, new FetchResponseData()));
              isRenewing = false;
              return completedFuture(Unpooled.EMPTY_BUFFER);
            }));
  }

  private static FetchResponseData emptyReplyTo(FetchRequestData request) {
    FetchResponseData reply = new FetchResponseData();
    for (FetchTopic topic : request.topics()) {
      reply
          .responses()
          .add(
              new FetchResponseData.FetchableTopicResponse()
                  .setTopic(topic.topic())
                  .setTopicId(topic.topicId())
                  .setPartitions(
                      topic.partitions().stream()
                          .map(
                              asked ->
                                  new FetchResponseData.PartitionData()
                                      .setPartitionIndex(asked.partition())
                                      .setHighWatermark(-1)
                                      .setRecords(MemoryRecords.EMPTY))
                          .toList()));
    }
    return reply;
  }
}
