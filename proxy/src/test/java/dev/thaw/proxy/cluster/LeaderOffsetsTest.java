package dev.thaw.proxy.cluster;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ForwardingAdmin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.internals.KafkaFutureImpl;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LeaderOffsetsTest {
  private final List<Integer> requestSizes = new CopyOnWriteArrayList<>();
  private final KafkaFutureImpl<ListOffsetsResult.ListOffsetsResultInfo> answer =
      new KafkaFutureImpl<>();

  /** It answers every request when the test completes {@code answer}. */
  private final Admin distant =
      new ForwardingAdmin(Map.of("bootstrap.servers", KafkaCluster.shared().bootstrap())) {
        @Override
        public ListOffsetsResult listOffsets(
            Map<TopicPartition, OffsetSpec> asked, ListOffsetsOptions options) {
          requestSizes.add(asked.size());
          return new ListOffsetsResult(
              asked.keySet().stream().collect(toMap(partition -> partition, partition -> answer)));
        }
      };

  @AfterEach
  void close() {
    distant.close();
  }

  @Test
  void lookUpsThatComeWhileOneIsUnderWayGoOutTogether() {
    LeaderOffsets offsets = new LeaderOffsets(distant, Runnable::run, Duration.ofHours(1));
    List<CompletableFuture<LogBounds>> all =
        IntStream.range(0, 16)
            .mapToObj(partition -> offsets.fresh(new TopicPartition("wide", partition)))
            .toList();

    answer.complete(new ListOffsetsResult.ListOffsetsResultInfo(7, -1, Optional.empty()));

    assertThat(all).extracting(CompletableFuture::join).containsOnly(new LogBounds(7, 7, 7));
    assertThat(requestSizes).containsExactly(1, 1, 1, 15, 15, 15);
  }

  @Test
  void aLeaderThatDoesNotAnswerStopsNoOtherLookUp() {
    LeaderOffsets offsets = new LeaderOffsets(distant, Runnable::run);

    offsets.fresh(new TopicPartition("silent", 0));
    offsets.fresh(new TopicPartition("other", 0));

    await().until(() -> requestSizes.size() == 6);
  }

  @Test
  void aQuestionAskedWhileStoppingFailsAsAnAnswerSoThatItsReadLetsGoOfItsBuffers() {
    ExecutorService stopped = Executors.newSingleThreadExecutor();
    stopped.shutdown();
    LeaderOffsets offsets = new LeaderOffsets(KafkaCluster.shared().admin(), stopped);

    assertThat(offsets.fresh(new TopicPartition("topic", 0))).isCompletedExceptionally();
  }
}
