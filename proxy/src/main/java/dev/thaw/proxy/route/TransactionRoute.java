package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import io.netty.buffer.ByteBuf;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnPartitionResult;
import org.apache.kafka.common.protocol.Errors;

/**
 * Keeps table topics out of transactions. Once a partition is in one, the broker must write a
 * marker to it, which its stand-in would refuse for ever.
 */
record TransactionRoute(RouteContext context, TopicHistories histories) {

  RequestPlan plan(RequestHead head, ByteBuf frame) {
    DecodedRequest<AddPartitionsToTxnRequestData> request =
        DecodedRequest.decode(head, frame, new AddPartitionsToTxnRequestData());
    Set<String> refused = new HashSet<>();
    // Only brokers send later versions.
    for (AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic topic :
        request.body().v3AndBelowTopics()) {
      if (histories.of(topic.name()).hasStandIn()) {
        refused.add(topic.name());
        // The broker adds no negative partition, and still checks the client's rights.
        topic.setPartitions(
            topic.partitions().stream()
                .map(partition -> partition < 0 ? partition : ~partition)
                .toList());
      }
    }
    if (refused.isEmpty()) {
      return new RequestPlan.Forward(frame.retain(), RequestPlan.ReplyEditor.UNCHANGED);
    }
    return new RequestPlan.Forward(
        request.encode(),
        reply -> {
          AddPartitionsToTxnResponseData body =
              ReplyCodec.decode(head, reply, new AddPartitionsToTxnResponseData());
          body.resultsByTopicV3AndBelow().stream()
              .filter(topic -> refused.contains(topic.name()))
              .forEach(
                  topic -> {
                    List<AddPartitionsToTxnPartitionResult> results =
                        topic.resultsByPartition().stream()
                            .map(result -> refuse(topic.name(), result))
                            .toList();
                    topic.resultsByPartition().clear();
                    topic.resultsByPartition().addAll(results);
                  });
          return completedFuture(ReplyCodec.encode(head, body));
        });
  }

  /** A topic that is not yet known to be a stand-in may be real, so its error is retriable. */
  private AddPartitionsToTxnPartitionResult refuse(
      String topic, AddPartitionsToTxnPartitionResult result) {
    boolean refused =
        result.partitionErrorCode() == Errors.UNKNOWN_TOPIC_OR_PARTITION.code()
            && context.standIns().isKnownToBeEmpty(topic);
    if (refused) {
      context.incidents().produceRefused(topic);
    }
    return new AddPartitionsToTxnPartitionResult()
        .setPartitionIndex(~result.partitionIndex())
        .setPartitionErrorCode(
            refused ? Errors.POLICY_VIOLATION.code() : result.partitionErrorCode());
  }
}
