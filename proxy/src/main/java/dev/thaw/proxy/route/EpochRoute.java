package dev.thaw.proxy.route;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.fetch.TableTopicFetch;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  private record Question(ServedTopic topic, int epoch) {}

  private EpochRoute() {}

  static RequestPlan plan(RouteContext archives, RequestHead head, ByteBuf frame) {
    Map<TopicPartition, Question> questions = new HashMap<>();
    for (OffsetForLeaderEpochRequestData.OffsetForLeaderTopic topic :
        DecodedRequest.decode(head, frame, new OffsetForLeaderEpochRequestData()).body().topics()) {
      Optional<ServedTopic> served =
          archives.served().apply(topic.topic()).filter(ServedTopic::isTableTopic);
      for (OffsetForLeaderEpochRequestData.OffsetForLeaderPartition asked : topic.partitions()) {
        served.ifPresent(
            found ->
                questions.put(
                    new TopicPartition(topic.topic(), asked.partition()),
                    new Question(found, asked.leaderEpoch())));
      }
    }
    return new RequestPlan.Forward(
        frame.retain(),
        questions.isEmpty()
            ? RequestPlan.ReplyStep.UNCHANGED
            : reply -> finish(archives, head, questions, reply));
  }

  private static CompletableFuture<ByteBuf> finish(
      RouteContext archives,
      RequestHead head,
      Map<TopicPartition, Question> questions,
      ByteBuf reply) {
    OffsetForLeaderEpochResponseData body =
        ReplyCodec.decode(head, reply, new OffsetForLeaderEpochResponseData());
    List<CompletableFuture<?>> corrections = new ArrayList<>();
    for (OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult topic : body.topics()) {
      for (EpochEndOffset data : topic.partitions()) {
        Question question = questions.get(new TopicPartition(topic.topic(), data.partition()));
        if (question != null && data.errorCode() == Errors.NONE.code()) {
          corrections.add(correct(archives, question.topic, question.epoch, data));
        }
      }
    }
    return CompletableFuture.allOf(corrections.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> ReplyCodec.encode(head, body));
  }

  /**
   * The epoch that was asked for runs to the end. To a consumer, -1 here would mean truncation too.
   */
  private static CompletableFuture<?> correct(
      RouteContext archives, ServedTopic topic, int epoch, EpochEndOffset data) {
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
