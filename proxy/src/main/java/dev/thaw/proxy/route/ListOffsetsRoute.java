package dev.thaw.proxy.route;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.protocol.DecodedRequest;
import dev.thaw.protocol.ReplyCodec;
import dev.thaw.protocol.RequestHead;
import dev.thaw.proxy.route.fetch.ColdReadDecision;
import dev.thaw.proxy.route.fetch.TableTopicFetch;
import dev.thaw.proxy.route.served.RequestPlan;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.layout.TopicIdentity;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** Corrects the broker's earliest offset and its look-ups by time with what Iceberg has. */
final class ListOffsetsRoute {
  /** Well inside a client's request timeout. The loads go on, and serve its retry. */
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private record Question(ServedTopic topic, int partition, long timestamp) {}

  private final RouteContext archives;
  private final Map<String, CompletableFuture<TopicIdentity>> identities =
      new ConcurrentHashMap<>();

  /** Where the log started before the first of a question's tables was loaded. */
  private final Map<Question, Long> logStarts = new ConcurrentHashMap<>();

  private ListOffsetsRoute(RouteContext archives) {
    this.archives = archives;
  }

  static RequestPlan plan(RouteContext archives, RequestHead head, ByteBuf frame) {
    ListOffsetsRequestData body =
        DecodedRequest.decode(head, frame, new ListOffsetsRequestData()).body();
    Map<TopicPartition, Question> questions = new HashMap<>();
    Set<TopicPartition> unlisted = new HashSet<>();
    for (ListOffsetsRequestData.ListOffsetsTopic topic : body.topics()) {
      Optional<ServedTopic> served = archives.served().apply(topic.name());
      for (ListOffsetsRequestData.ListOffsetsPartition partition : topic.partitions()) {
        long timestamp = partition.timestamp();
        boolean spansTiers =
            timestamp >= 0
                || timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP
                || timestamp == ListOffsetsRequest.MAX_TIMESTAMP;
        boolean asksTheLog =
            timestamp == ListOffsetsRequest.LATEST_TIMESTAMP
                || timestamp == ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP;
        if (served.isPresent() && (spansTiers || (asksTheLog && served.get().isTableTopic()))) {
          questions.put(
              new TopicPartition(topic.name(), partition.partitionIndex()),
              new Question(served.get(), partition.partitionIndex(), timestamp));
        } else if (spansTiers && body.replicaId() < 0) {
          unlisted.add(new TopicPartition(topic.name(), partition.partitionIndex()));
        }
      }
    }
    return new RequestPlan.Forward(
        frame.retain(),
        questions.isEmpty() && unlisted.isEmpty()
            ? RequestPlan.ReplyStep.UNCHANGED
            : reply -> new ListOffsetsRoute(archives).finish(head, questions, unlisted, reply));
  }

  private CompletableFuture<ByteBuf> finish(
      RequestHead head,
      Map<TopicPartition, Question> questions,
      Set<TopicPartition> unlisted,
      ByteBuf reply) {
    ListOffsetsResponseData body = ReplyCodec.decode(head, reply, new ListOffsetsResponseData());
    List<CompletableFuture<?>> corrections = new ArrayList<>();
    for (ListOffsetsResponseData.ListOffsetsTopicResponse topic : body.topics()) {
      for (ListOffsetsPartitionResponse data : topic.partitions()) {
        TopicPartition partition = new TopicPartition(topic.name(), data.partitionIndex());
        if (data.errorCode() != Errors.NONE.code()) {
          continue;
        }
        Question question = questions.get(partition);
        if (question != null) {
          corrections.add(correct(question, data, head.version()));
        } else if (unlisted.contains(partition) && data.offset() != 0) {
          corrections.add(
              archives
                  .resets()
                  .requireNoHistory(partition)
                  .handle(
                      (none, failure) ->
                          failure == null ? data : refuse(partition.topic(), data, failure)));
        }
      }
    }
    return CompletableFuture.allOf(corrections.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> ReplyCodec.encode(head, body));
  }

  private CompletableFuture<?> correct(
      Question question, ListOffsetsPartitionResponse data, short version) {
    OffsetAndTimestamp hot =
        new OffsetAndTimestamp(data.offset(), data.timestamp(), data.leaderEpoch());
    CompletableFuture<OffsetAndTimestamp> answer = completedFuture(hot);
    if (question.topic.isTableTopic()) {
      answer =
          archives
              .tableTopic(question.topic, true)
              .thenCompose(view -> ofTableTopic(question, view));
    } else {
      for (TableBinding table : question.topic.tables()) {
        answer =
            answer.thenCompose(
                best ->
                    question.timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP
                        ? earliest(question, table, best)
                        : byTime(question, table, best));
      }
      answer = answer.thenCompose(best -> requireWhole(question).thenApply(whole -> best));
    }
    return answer
        .orTimeout(TIMEOUT.toMillis(), MILLISECONDS)
        .handle(
            (found, failure) -> {
              if (failure != null) {
                return refuse(question.topic.name(), data, failure);
              }
              return data.setOffset(found.offset())
                  .setTimestamp(found.timestamp())
                  .setLeaderEpoch(version >= 4 ? found.leaderEpoch() : -1);
            });
  }

  private ListOffsetsPartitionResponse refuse(
      String topic, ListOffsetsPartitionResponse data, Throwable failure) {
    archives.incidents().coldError(topic, data.partitionIndex(), failure);
    return data.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code())
        .setOffset(-1)
        .setTimestamp(-1)
        .setLeaderEpoch(-1);
  }

  /** The right answer may lie in history that the topic's tables lack. */
  private CompletableFuture<?> requireWhole(Question question) {
    Long logStart = logStarts.get(question);
    return logStart == null
        ? CompletableFuture.allOf()
        : identity(question)
            .thenCompose(
                identity ->
                    archives
                        .resets()
                        .requireWhole(question.topic, identity, question.partition, logStart));
  }

  private CompletableFuture<TopicIdentity> identity(Question question) {
    return identities.computeIfAbsent(question.topic.name(), archives.directory()::freshIdentity);
  }

  private static CompletableFuture<OffsetAndTimestamp> ofTableTopic(
      Question question, ReplaySnapshot view) {
    Range offsets = TableTopicFetch.offsets(view, question.partition);
    if (question.timestamp >= 0 || question.timestamp == ListOffsetsRequest.MAX_TIMESTAMP) {
      return search(question, view, offsets).thenApply(found -> found.orElse(at(-1)));
    }
    return completedFuture(
        at(
            question.timestamp == ListOffsetsRequest.LATEST_TIMESTAMP
                ? offsets.to()
                : offsets.from()));
  }

  private static OffsetAndTimestamp at(long offset) {
    return new OffsetAndTimestamp(offset, RecordBatch.NO_TIMESTAMP, OffsetCoverage.NO_EPOCH);
  }

  private CompletableFuture<OffsetAndTimestamp> earliest(
      Question question, TableBinding table, OffsetAndTimestamp hot) {
    // Nothing comes before 0, so a topic that was never trimmed needs no table.
    if (hot.offset() == 0 || question.topic.policy().earliest() == ServedTopic.Earliest.KAFKA) {
      return completedFuture(hot);
    }
    return view(question, table, hot.offset())
        .thenApply(
            view ->
                view.flatMap(found -> found.coverage(question.partition))
                    .filter(coverage -> coverage.start() < hot.offset())
                    .map(coverage -> at(coverage.start()))
                    .orElse(hot));
  }

  /** The log start is read after the broker's answer, so no record can fall between the tiers. */
  private CompletableFuture<OffsetAndTimestamp> byTime(
      Question question, TableBinding table, OffsetAndTimestamp hot) {
    Comparator<OffsetAndTimestamp> order =
        question.timestamp == ListOffsetsRequest.MAX_TIMESTAMP
            ? OffsetAndTimestamp.NEWEST_FIRST
            : OffsetAndTimestamp.LOWEST_OFFSET_FIRST;
    return archives
        .offsets()
        .fresh(new TopicPartition(question.topic.name(), question.partition))
        .thenCompose(
            bounds ->
                view(question, table, bounds.logStart())
                    .thenCompose(
                        view ->
                            view.map(found -> searchCold(question, found, bounds.logStart()))
                                .orElse(completedFuture(Optional.empty()))))
        .thenApply(
            cold ->
                cold.filter(found -> hot.offset() < 0 || order.compare(found, hot) < 0)
                    .orElse(hot));
  }

  private CompletableFuture<Optional<ReplaySnapshot>> view(
      Question question, TableBinding table, long logStart) {
    logStarts.putIfAbsent(question, logStart);
    return identity(question)
        .thenCompose(
            identity ->
                logStart == 0
                    ? completedFuture(archives.current(table, identity))
                    : archives.reaching(
                        question.topic, table, identity, question.partition, logStart));
  }

  private static CompletableFuture<Optional<OffsetAndTimestamp>> searchCold(
      Question question, ReplaySnapshot view, long logStart) {
    Optional<OffsetCoverage> covered = view.coverage(question.partition);
    if (covered.isEmpty()) {
      return completedFuture(Optional.empty());
    }
    OffsetCoverage coverage = covered.get();
    long end =
        Math.min(
            coverage.end(),
            ColdReadDecision.watermark(
                coverage,
                logStart,
                view.isThaws() && question.topic.prefersArchive(view, coverage)));
    return search(question, view, new Range(coverage.start(), end));
  }

  private static CompletableFuture<Optional<OffsetAndTimestamp>> search(
      Question question, ReplaySnapshot view, Range offsets) {
    return question.timestamp == ListOffsetsRequest.MAX_TIMESTAMP
        ? view.maxTimestamp(question.partition, offsets.from(), offsets.to())
        : view.offsetForTime(question.partition, question.timestamp, offsets.from(), offsets.to());
  }
}
