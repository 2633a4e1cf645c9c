package dev.thaw.proxy.route;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.Replies;
import dev.thaw.protocol.Request;
import dev.thaw.protocol.RequestHead;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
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

/**
 * Answers OffsetForLeaderEpoch for table topics, whose records have no epoch. A consumer that
 * brings one from a commit would take the empty stand-in for a log that was truncated.
 */
final class EpochRoute {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private EpochRoute() {}

  static Exchange plan(Archives archives, RequestHead head, ByteBuf frame) {
    Map<TopicPartition, Integer> epochs = new HashMap<>();
    Map<String, ServedTopic> topics = new HashMap<>();
    for (OffsetForLeaderEpochRequestData.OffsetForLeaderTopic topic :
        Request.decode(head, frame, new OffsetForLeaderEpochRequestData()).body().topics()) {
      archives
          .served()
          .apply(topic.topic())
          .filter(ServedTopic::isTableTopic)
          .ifPresent(
              served -> {
                topics.put(topic.topic(), served);
                topic
                    .partitions()
                    .forEach(
                        asked ->
                            epochs.put(
                                new TopicPartition(topic.topic(), asked.partition()),
                                asked.leaderEpoch()));
              });
    }
    return new Exchange.Forward(
        frame.retain(),
        topics.isEmpty()
            ? Exchange.ReplyStep.UNCHANGED
            : reply -> {
              OffsetForLeaderEpochResponseData body =
                  Replies.decode(head, reply, new OffsetForLeaderEpochResponseData());
              List<CompletableFuture<?>> corrections = new ArrayList<>();
              body.topics()
                  .forEach(
                      topic ->
                          topic
                              .partitions()
                              .forEach(
                                  data -> {
                                    ServedTopic served = topics.get(topic.topic());
                                    if (served != null && data.errorCode() == Errors.NONE.code()) {
                                      corrections.add(
                                          correct(
                                              archives,
                                              served,
                                              epochs.getOrDefault(
                                                  new TopicPartition(
                                                      topic.topic(), data.partition()),
                                                  0),
                                              data));
                                    }
                                  }));
              return CompletableFuture.allOf(corrections.toArray(CompletableFuture<?>[]::new))
                  .thenApply(done -> Replies.encode(head, body));
            });
  }

  /**
   * The epoch that was asked for runs to the end. To a consumer, -1 here would mean truncation too.
   */
  private static CompletableFuture<?> correct(
      Archives archives, ServedTopic topic, int epoch, EpochEndOffset data) {
    return archives
        .tableTopic(topic, true)
        .orTimeout(TIMEOUT.toMillis(), MILLISECONDS)
        .handle(
            (view, failure) -> {
              if (failure != null) {
                archives.incidents().coldError(topic.name(), data.partition(), failure);
                return data.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code())
                    .setLeaderEpoch(-1)
                    .setEndOffset(-1);
              }
              return data.setLeaderEpoch(Math.max(0, epoch))
                  .setEndOffset(TableTopicFetch.offsets(view, data.partition()).to());
            });
  }
}
