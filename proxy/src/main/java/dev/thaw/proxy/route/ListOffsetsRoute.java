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
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Corrects the broker's reply to ListOffsets with each topic's {@link TopicHistory}. */
record ListOffsetsRoute(RouteContext context, TopicHistories histories) {
  /** This is well inside a client's request timeout. The loads go on, and serve its retry. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  private record Lookup(TopicHistory history, long timestamp) {}

  RequestPlan plan(RequestHead head, ByteBuf frame) {
    ListOffsetsRequestData body =
        DecodedRequest.decode(head, frame, new ListOffsetsRequestData()).body();
    Map<TopicPartition, Lookup> lookups = new HashMap<>();
    for (ListOffsetsRequestData.ListOffsetsTopic topic : body.topics()) {
      if (body.replicaId() >= 0 && !context.serves(topic.name())) {
        continue;
      }
      TopicHistory history = histories.of(topic.name());
      for (ListOffsetsRequestData.ListOffsetsPartition partition : topic.partitions()) {
        long timestamp = partition.timestamp();
        boolean spansTiers =
            timestamp >= 0
                || timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP
                || timestamp == ListOffsetsRequest.MAX_TIMESTAMP;
        boolean asksTheLog =
            timestamp == ListOffsetsRequest.LATEST_TIMESTAMP
                || timestamp == ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP;
        if (spansTiers || (asksTheLog && history.hasStandIn())) {
          lookups.put(
              new TopicPartition(topic.name(), partition.partitionIndex()),
              new Lookup(history, timestamp));
        }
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
    ListOffsetsResponseData body = ReplyCodec.decode(head, reply, new ListOffsetsResponseData());
    List<CompletableFuture<?>> corrections = new ArrayList<>();
    for (ListOffsetsResponseData.ListOffsetsTopicResponse topic : body.topics()) {
      for (ListOffsetsPartitionResponse data : topic.partitions()) {
        Lookup lookup = lookups.get(new TopicPartition(topic.name(), data.partitionIndex()));
        if (lookup != null && data.errorCode() == Errors.NONE.code()) {
          corrections.add(correct(topic.name(), lookup, data, head.version()));
        }
      }
    }
    return CompletableFuture.allOf(corrections.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> ReplyCodec.encode(head, body));
  }

  private CompletableFuture<?> correct(
      String topic, Lookup lookup, ListOffsetsPartitionResponse data, short version) {
    OffsetAndTimestamp hot =
        new OffsetAndTimestamp(data.offset(), data.timestamp(), data.leaderEpoch());
    return lookup
        .history
        .listOffset(data.partitionIndex(), lookup.timestamp, hot)
        .orTimeout(TIMEOUT.toMillis(), MILLISECONDS)
        .handle(
            (found, failure) -> {
              if (failure != null) {
                context.incidents().coldError(topic, data.partitionIndex(), failure);
                return data.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code())
                    .setOffset(-1)
                    .setTimestamp(-1)
                    .setLeaderEpoch(-1);
              }
              return data.setOffset(found.offset())
                  .setTimestamp(found.timestamp())
                  .setLeaderEpoch(version >= 4 ? found.leaderEpoch() : -1);
            });
  }
}
