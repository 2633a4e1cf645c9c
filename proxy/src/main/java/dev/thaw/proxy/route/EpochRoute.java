package dev.thaw.proxy.route;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.history.TopicHistory;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Answers OffsetForLeaderEpoch for topics with a stand-in, whose records have no epoch. A consumer
 * that has an epoch from a commit would take the empty stand-in for a log that was truncated.
 */
record EpochRoute(RouteContext context, TopicHistories histories) {
  private record Lookup(TopicHistory history, int epoch) {}

  RequestPlan plan(RequestHead head, ByteBuf frame) {
    Map<TopicPartition, Lookup> lookups = new HashMap<>();
    for (OffsetForLeaderEpochRequestData.OffsetForLeaderTopic topic :
        DecodedRequest.decode(head, frame, new OffsetForLeaderEpochRequestData()).body().topics()) {
      TopicHistory history = histories.of(topic.topic());
      if (history.hasStandIn()) {
        topic
            .partitions()
            .forEach(
                asked ->
                    lookups.put(
                        new TopicPartition(topic.topic(), asked.partition()),
                        new Lookup(history, asked.leaderEpoch())));
      }
    }
    return new RequestPlan.Forward(
        frame.retain(),
        lookups.isEmpty()
            ? RequestPlan.ReplyEditor.UNCHANGED
            : reply -> finish(head, lookups, reply));
  }

  private CompletableFuture<ByteBuf> finish(
      RequestHead head, Map<TopicPartition, Lookup> lookups, ByteBuf reply) {
    OffsetForLeaderEpochResponseData body =
        ReplyCodec.decode(head, reply, new OffsetForLeaderEpochResponseData());
    List<CompletableFuture<?>> corrections = new ArrayList<>();
    for (OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult topic : body.topics()) {
      for (EpochEndOffset data : topic.partitions()) {
        Lookup lookup = lookups.get(new TopicPartition(topic.topic(), data.partition()));
        if (lookup != null && data.errorCode() == Errors.NONE.code()) {
          corrections.add(correct(topic.topic(), lookup, data));
        }
      }
    }
    return CompletableFuture.allOf(corrections.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> ReplyCodec.encode(head, body));
  }

  /**
   * Says that the client's epoch runs to the end. To a consumer, epoch -1 would mean truncation
   * too.
   */
  private CompletableFuture<?> correct(String topic, Lookup lookup, EpochEndOffset data) {
    OffsetAndTimestamp hot = new OffsetAndTimestamp(data.endOffset(), -1, data.leaderEpoch());
    return lookup
        .history
        .listOffset(data.partition(), ListOffsetsRequest.LATEST_TIMESTAMP, hot)
        .orTimeout(ListOffsetsRoute.TIMEOUT.toMillis(), MILLISECONDS)
        .handle(
            (end, failure) -> {
              if (failure != null) {
                context.incidents().coldError(topic, data.partition(), failure);
                return data.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code())
                    .setLeaderEpoch(-1)
                    .setEndOffset(-1);
              }
              return data.setLeaderEpoch(Math.max(0, lookup.epoch)).setEndOffset(end.offset());
            });
  }
}
