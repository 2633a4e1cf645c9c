package dev.thaw.proxy.route.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * Checks the broker's reply to a fetch of topics that the config does not serve. An out-of-range
 * for a topic with a claim becomes a retriable error, and all else stays as it is.
 */
final class UnservedTopicFetch {
  /** The error ends the broker's long poll, and a client must not spin on it. */
  private static final Duration PAUSE = Duration.ofMillis(100);

  private UnservedTopicFetch() {}

  /** Completes when {@code body} may be sent. */
  static CompletableFuture<?> guard(RouteContext context, short version, FetchResponseData body) {
    List<CompletableFuture<Boolean>> refusals = new ArrayList<>();
    boolean hasRecords = false;
    for (FetchResponseData.FetchableTopicResponse topic : body.responses()) {
      for (FetchResponseData.PartitionData data : topic.partitions()) {
        hasRecords |= FetchResponse.recordsSize(data) > 0;
        if (data.errorCode() == Errors.OFFSET_OUT_OF_RANGE.code()) {
          refusals.add(
              refuseIfClaimed(
                  context,
                  new WirePartition(topic.topic(), topic.topicId(), data.partitionIndex()),
                  version,
                  data));
        }
      }
    }
    boolean mayPause = !hasRecords;
    return CompletableFuture.allOf(refusals.toArray(CompletableFuture<?>[]::new))
        .thenCompose(
            done ->
                mayPause && refusals.stream().anyMatch(CompletableFuture::join)
                    ? new CompletableFuture<Boolean>()
                        .completeOnTimeout(true, PAUSE.toMillis(), MILLISECONDS)
                    : completedFuture(true));
  }

  private static CompletableFuture<Boolean> refuseIfClaimed(
      RouteContext context,
      WirePartition key,
      short version,
      FetchResponseData.PartitionData data) {
    return key.findName(context.directory())
        .thenCompose(
            name ->
                context.lostHistory().requireNoHistory(new TopicPartition(name, key.partition())))
        .handle(
            (none, failure) -> {
              if (failure != null) {
                context
                    .incidents()
                    .coldError(
                        key.name(context.directory()).orElse("unknown"), key.partition(), failure);
                data.setErrorCode(FetchReply.retriable(version).code());
              }
              return failure != null;
            });
  }
}
