package dev.thaw.integration.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeks by offset and by time, over gaps and holes. */
class SeekTest extends EndToEnd {
  @Test
  void seeksLandWhereTheBrokersDid() {
    SeededRecords seeded = new SeededRecords(11);
    TestTopic topic = kafka.newTopic("seeks", 1);
    topic.send(
        IntStream.range(0, 9000)
            .mapToObj(
                i ->
                    topic.record(
                        0, 1000L + i * 10L + seeded.random().nextInt(3000), seeded.bytes(100)))
            .toList());
    List<Long> times =
        LongStream.concat(LongStream.of(0, 1_000_000), seeded.random().longs(40, 0, 95_000))
            .boxed()
            .toList();
    List<SeenRecord> records = topic.read();
    List<OffsetAndTimestamp> before = lookUp(kafka.bootstrap(), topic, times);

    thaw.topic(topic, "archive: {trim-kafka: {keep-records: 2000}}").archive().start();

    assertThat(lookUp(thaw.bootstrap(), topic, times)).isEqualTo(before);
    try (var consumer = thaw.consumerAt(topic, 0, Map.of())) {
      for (int offset : new int[] {6999, 0, 7000, 4321, 2048, 8999}) {
        consumer.seek(topic.partition(0), offset);
        assertThat(Clients.pollUntil(consumer, seen -> !seen.isEmpty()).get(0))
            .isEqualTo(records.get(offset));
      }
    }
  }

  @Test
  void aTimeFindsTheLowestOffsetWhateverTheOrderOfTimestamps() {
    TestTopic topic = served(kafka.newTopic("times", 1).appendAt(1000, 3000, 2000));
    assertThat(lookUp(thaw.bootstrap(), topic, List.of(0L)))
        .as("while Kafka is empty")
        .extracting(OffsetAndTimestamp::offset)
        .containsExactly(0L);
    topic.appendAt(4000);

    assertThat(lookUp(thaw.bootstrap(), topic, List.of(1500L, 2000L, 3500L, 5000L)))
        .extracting(found -> found == null ? null : found.offset())
        .containsExactly(1L, 1L, 3L, null);
  }

  @ParameterizedTest
  @CsvSource({"9000, 1000, 0", "1000, 9000, 1"})
  void theGreatestTimestampIsSoughtInBothTiers(long cold, long hot, long offset)
      throws IOException {
    TestTopic topic = served(kafka.newTopic("greatest", 1).appendAt(cold)).appendAt(hot);

    try (KafkaSocket wire = thaw.wire()) {
      var found = Requests.listOffsets(wire, topic, ListOffsetsRequest.MAX_TIMESTAMP, 7);
      assertThat(tuple(found.offset(), found.timestamp())).isEqualTo(tuple(offset, 9000L));
    }
  }

  @Test
  void earliestIsThawsAndTheOtherEndsStayTheBrokersInEveryVersion() throws IOException {
    TestTopic topic =
        served(kafka.newTopic("ends", 1).appendAt(1, 2, 3, 4, 5).deleteBefore(2)).appendAt(6);

    try (KafkaSocket wire = thaw.wire()) {
      for (short version : ApiKeys.LIST_OFFSETS.allVersions()) {
        assertThat(
                Requests.listOffsets(wire, topic, ListOffsetsRequest.EARLIEST_TIMESTAMP, version)
                    .offset())
            .isEqualTo(2);
        assertThat(Requests.listOffsets(wire, topic, 4, version).offset()).isEqualTo(3);
        assertThat(
                Requests.listOffsets(wire, topic, ListOffsetsRequest.LATEST_TIMESTAMP, version)
                    .offset())
            .isEqualTo(6);
      }
      assertThat(
              Requests.listOffsets(wire, topic, ListOffsetsRequest.EARLIEST_LOCAL_TIMESTAMP, 8)
                  .offset())
          .isEqualTo(5);
      for (long outside : new long[] {1, 7}) {
        assertThat(Requests.error(Requests.callOne(wire, Requests.fetch(topic, outside))))
            .isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
      }
    }
  }

  @Test
  void aConsumerInsideAGapMovesOn() {
    TestTopic topic =
        kafka
            .newTopic("gaps", 1)
            .append(2)
            .transaction(false, "x", "x")
            .append(2)
            .transaction(false, "x", "x");
    served(topic);

    try (var consumer = thaw.consumerAt(topic, 2, Map.of())) {
      assertThat(SeenRecord.offsets(Clients.readToEnd(consumer))).containsExactly(5L, 6L);
      consumer.seek(topic.partition(0), 7);
      assertThat(Clients.readToEnd(consumer)).isEmpty();
      assertThat(consumer.position(topic.partition(0))).isEqualTo(10);
    }
  }

  @Test
  void aHistoryWithNoRecordAtAllIsCrossedToo() {
    TestTopic topic = served(kafka.newTopic("gaps", 1).transaction(false, "x"));
    assertThat(thaw.read(topic)).isEmpty();
  }

  /** Tools such as AKHQ poll once, and take an empty result for the end. */
  @Test
  void onePollCrossesAGapAndCarriesARealRecord() {
    TestTopic topic = kafka.newTopic("sparse", 1);
    topic
        .transaction(false, fill(99))
        .append(1)
        .transaction(false, fill(148))
        .append(1)
        .transaction(false, fill(8));
    served(topic);

    assertThat(onePoll(topic, 0)).containsExactly(100L, 250L);
    assertThat(onePoll(topic, 260 - 50)).containsExactly(250L);
    topic.append(1);
    assertThat(onePoll(topic, 255)).as("from a cold gap to a hot record").containsExactly(260L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHoleIsSkippedLoggedAndCounted(boolean recordedInTable) throws IOException {
    TestTopic topic = withHoleFromFiveToEight("skip", recordedInTable);

    try (CapturedLogs logs = CapturedLogs.ofThaw()) {
      assertThat(SeenRecord.offsets(thaw.read(topic))).containsExactly(0L, 1L, 2L, 3L, 4L, 8L, 9L);
      assertThat(logs.lines()).anyMatch(line -> line.contains("hole") && line.contains("5-7"));
    }
    assertThat(thaw.metric("thaw_holes_skipped_total", topic)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHoleFailsTheFetchIfTheTopicSaysSo(boolean recordedInTable) throws IOException {
    TestTopic topic = withHoleFromFiveToEight("fail", recordedInTable);

    try (KafkaSocket wire = thaw.wire()) {
      assertThat(Requests.offsets(Requests.callOne(wire, Requests.fetch(topic, 0))))
          .isEqualTo(range(0, 5));
      assertThat(
              Requests.error(Requests.callOne(wire, Requests.fetch(topic, 5).setMaxWaitMs(1000))))
          .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    }
  }

  private TestTopic withHoleFromFiveToEight(String onHole, boolean recordedInTable) {
    TestTopic topic = kafka.newTopic("hole", 1).append(5);
    thaw.topic(topic, "on-hole: %s, %s".formatted(onHole, TestThaw.TRIM)).archive();
    topic.append(3).append(2).deleteBefore(8);
    (recordedInTable ? thaw.archive() : thaw).start();
    return topic;
  }

  private List<Long> onePoll(TestTopic topic, long offset) {
    try (var consumer = thaw.consumerAt(topic, offset, Map.of("auto.offset.reset", "latest"))) {
      return consumer.poll(Duration.ofSeconds(20)).records(topic.partition(0)).stream()
          .map(ConsumerRecord::offset)
          .toList();
    }
  }

  private static String[] fill(int count) {
    return Collections.nCopies(count, "aborted").toArray(String[]::new);
  }

  private static List<OffsetAndTimestamp> lookUp(
      String bootstrap, TestTopic topic, List<Long> times) {
    try (var consumer = Clients.consumer(bootstrap, Map.of())) {
      return times.stream()
          .map(
              time ->
                  consumer
                      .offsetsForTimes(Map.of(topic.partition(0), time))
                      .get(topic.partition(0)))
          .toList();
    }
  }
}
