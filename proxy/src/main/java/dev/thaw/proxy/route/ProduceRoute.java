package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.protocol.BrokerAddresses;
import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.FramePeek;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.history.TopicHistories;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import io.netty.buffer.ByteBuf;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Refuses records for topics that have a stand-in. Every other Produce passes without being
 * decoded.
 */
record ProduceRoute(RouteContext context, TopicHistories histories, BrokerAddresses addresses) {
  boolean takes(RequestHead head, ByteBuf frame) {
    return context.standIns().areWanted()
        && FramePeek.producesTo(head, frame, (name, id) -> readOnlyTopic(name, id).isPresent());
  }

  RequestPlan plan(RequestHead head, ByteBuf frame) {
    DecodedRequest<ProduceRequestData> request =
        DecodedRequest.decode(head, frame, new ProduceRequestData());
    Set<String> emptied = new HashSet<>();
    for (ProduceRequestData.TopicProduceData topic : request.body().topicData()) {
      readOnlyTopic(topic.name(), topic.topicId())
          .ifPresent(
              name -> {
                emptied.add(name);
                // The broker checks the client's rights, and then refuses empty records.
                topic
                    .partitionData()
                    .forEach(partition -> partition.setRecords(MemoryRecords.EMPTY));
              });
    }
    return new RequestPlan.Forward(
        request.encode(),
        reply -> {
          ProduceResponseData body = ReplyCodec.decode(head, reply, new ProduceResponseData());
          addresses.rewrite(body, head.version());
          body.responses()
              .forEach(
                  topic ->
                      name(topic.name(), topic.topicId())
                          .filter(emptied::contains)
                          .ifPresent(
                              name ->
                                  topic
                                      .partitionResponses()
                                      .forEach(partition -> refuse(name, partition))));
          return completedFuture(ReplyCodec.encode(head, body));
        });
  }

  /** A topic that is not yet known to be a stand-in may be real, so its error is retriable. */
  private void refuse(String name, ProduceResponseData.PartitionProduceResponse partition) {
    if (partition.errorCode() == Errors.INVALID_RECORD.code()) {
      partition
          .setErrorCode(
              (context.standIns().isKnownToBeEmpty(name)
                      ? Errors.POLICY_VIOLATION
                      : Errors.NOT_LEADER_OR_FOLLOWER)
                  .code())
          .setErrorMessage(
              "Topic %s is read-only: Thaw serves it from an Iceberg table or from another topic. Write there instead"
                  .formatted(name));
      context.incidents().produceRefused(name);
    }
  }

  private Optional<String> readOnlyTopic(String name, Uuid id) {
    return name(name, id).filter(found -> histories.of(found).hasStandIn());
  }

  private Optional<String> name(String name, Uuid id) {
    return new WirePartition(name, id, 0).name(context.directory());
  }
}
