package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import io.netty.buffer.ByteBuf;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.protocol.Errors;

/**
 * Refuses DeleteRecords on a topic with history: it would seem to do nothing, and could make a
 * hole.
 */
record DeleteRecordsRoute(RouteContext context) {

  RequestPlan plan(RequestHead head, ByteBuf frame) {
    DecodedRequest<DeleteRecordsRequestData> request =
        DecodedRequest.decode(head, frame, new DeleteRecordsRequestData());
    Set<String> refused = new HashSet<>();
    for (DeleteRecordsRequestData.DeleteRecordsTopic topic : request.body().topics()) {
      if (context
          .served()
          .apply(topic.name())
          .filter(served -> served.policy().deleteRecords() == ServedTopic.DeleteRecords.REFUSE)
          .isPresent()) {
        refused.add(topic.name());
        // Offset 0 deletes nothing, and the broker still checks the client's rights.
        topic.partitions().forEach(partition -> partition.setOffset(0));
      }
    }
    if (refused.isEmpty()) {
      return new RequestPlan.Forward(frame.retain(), RequestPlan.ReplyEditor.UNCHANGED);
    }
    return new RequestPlan.Forward(
        request.encode(),
        reply ->
            completedFuture(
                ReplyCodec.edit(
                    head, reply, new DeleteRecordsResponseData(), body -> refuse(refused, body))));
  }

  private boolean refuse(Set<String> refused, DeleteRecordsResponseData body) {
    for (DeleteRecordsResponseData.DeleteRecordsTopicResult topic : body.topics()) {
      for (DeleteRecordsResponseData.DeleteRecordsPartitionResult partition : topic.partitions()) {
        if (refused.contains(topic.name()) && partition.errorCode() == Errors.NONE.code()) {
          context.incidents().deleteRefused(topic.name());
          partition.setErrorCode(Errors.POLICY_VIOLATION.code()).setLowWatermark(-1);
        }
      }
    }
    return true;
  }
}
