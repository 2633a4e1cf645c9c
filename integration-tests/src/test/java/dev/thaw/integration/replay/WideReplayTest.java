package dev.thaw.integration.replay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotSummary;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.requests.FetchResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** More partitions than memory can hold a chunk of each. Bytes are counted, never time. */
@Tag("external")
class WideReplayTest extends EndToEnd {
  private static final int PARTITIONS = 48;
  private static final int EACH = 1200;
  private static final int VALUE_BYTES = 1000;

  @ParameterizedTest(name = "{0} consumers, with a fetch limit of {1}, and {2} ms for each request")
  @CsvSource({"1, 1048576, 0", "1, 32800, 0", "4, 32800, 0", "4, 32800, 120"})
  void theTableIsReadOnceAndNoPartitionWaitsForAnotherToEnd(int consumers, int limit, long latency)
      throws IOException {
    TestTopic topic = wideTopic();
    long tableBytes =
        Long.parseLong(
            thaw.table(topic)
                .currentSnapshot()
                .summary()
                .get(SnapshotSummary.TOTAL_FILE_SIZE_PROP));
    thaw.faults.resetCounts();
    Set<String> threads = ConcurrentHashMap.newKeySet();
    thaw.faults.beforeOpen(
        file -> {
          threads.add(Thread.currentThread().getName());
          LockSupport.parkNanos(MILLISECONDS.toNanos(latency));
        });

    IntStream.range(0, consumers)
        .mapToObj(
            member ->
                CompletableFuture.runAsync(
                    () ->
                        replay(
                            topic.partitions().stream()
                                .filter(one -> one.partition() % consumers == member)
                                .toList(),
                            limit),
                    task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(thaw.faults.dataBytes()).isBetween(tableBytes * 9 / 10, tableBytes * 12 / 10);
    assertThat(threads).isNotEmpty().noneMatch(name -> name.startsWith("thaw-relay"));
  }

  @Test
  void thePartitionsThatAreNextInTurnAreReadBeforeTheyAreAskedForAgain() throws IOException {
    TestTopic topic = wideTopic();
    thaw.faults.resetCounts();

    try (KafkaSocket wire = thaw.wire()) {
      long served =
          Requests.call(wire, Requests.fetch(topic, new long[PARTITIONS]).setMaxWaitMs(20_000))
              .stream()
              .filter(data -> FetchResponse.recordsSize(data) > 0)
              .count();

      assertThat(served).isBetween(1L, PARTITIONS / 2L);
      await().until(() -> Set.copyOf(thaw.faults.opened(".parquet")).size() > served);
    }
  }

  @Test
  void aStalledFileGivesUpItsTurn() throws IOException {
    TestTopic topic = wideTopic();
    DataFile first =
        new LakeTable(thaw.table(topic))
            .files().stream()
                .filter(file -> file.partition().get(0, Integer.class) == 0)
                .findFirst()
                .orElseThrow();
    // The reply has room for one partition.
    FetchRequestData fetch =
        Requests.fetch(topic, new long[PARTITIONS]).setMaxBytes(100_000).setMaxWaitMs(100);

    Runnable release = thaw.faults.stall(first.location());
    try (KafkaSocket wire = thaw.wire()) {
      await()
          .until(
              () ->
                  Requests.call(wire, fetch).stream()
                      .anyMatch(data -> FetchResponse.recordsSize(data) > 0));
      assertThat(thaw.faults.opened(first.location())).isNotEmpty();
    } finally {
      release.run();
    }
  }

  @Test
  void everyPartitionOfAReplyGetsRecordsUnderASmallLimit() throws IOException {
    TestTopic topic = served(kafka.newTopic("small", 8).append(4000));
    FetchRequestData fetch = Requests.fetch(topic, new long[8]);
    fetch.topics().get(0).partitions().forEach(partition -> partition.setPartitionMaxBytes(32_800));

    try (KafkaSocket wire = thaw.wire()) {
      assertThat(Requests.call(wire, fetch))
          .extracting(FetchResponse::recordsSize)
          .allSatisfy(size -> assertThat(size).isBetween(24_000, 32_800));
    }
  }

  private TestTopic wideTopic() {
    TestTopic topic = kafka.newTopic("wide", PARTITIONS);
    SeededRecords seeded = new SeededRecords(1);
    try (Producer<byte[], byte[]> producer =
        Clients.producer(kafka.bootstrap(), Map.of("batch.size", 256 * 1024))) {
      for (int i = 0; i < PARTITIONS * EACH; i++) {
        producer.send(topic.record(i / EACH, i, seeded.bytes(VALUE_BYTES)));
      }
    }
    thaw.with("replay: {memory: 24MiB}");
    return served(topic);
  }

  private void replay(List<TopicPartition> partitions, int limit) {
    long[] next = new long[PARTITIONS];
    try (Consumer<byte[], byte[]> consumer =
        Clients.consumer(
            thaw.bootstrap(),
            Map.of("max.partition.fetch.bytes", limit, "fetch.max.wait.ms", 10))) {
      consumer.assign(partitions);
      partitions.forEach(partition -> consumer.seek(partition, 0));
      boolean allBegan = false;
      for (int left = partitions.size() * EACH; left > 0; ) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(30));
        assertThat(records.count()).isPositive();
        for (ConsumerRecord<byte[], byte[]> record : records) {
          assertThat(record.timestamp())
              .isEqualTo((long) record.partition() * EACH + next[record.partition()]++);
          left--;
        }
        allBegan |=
            left > partitions.size() * EACH / 10
                && partitions.stream().allMatch(one -> next[one.partition()] > 0);
      }
      assertThat(allBegan).isTrue();
    }
  }
}
