package dev.thaw.integration.replay;

import static dev.thaw.integration.support.Requests.MIB;
import static dev.thaw.integration.support.Requests.call;
import static dev.thaw.integration.support.Requests.callOne;
import static dev.thaw.integration.support.Requests.fetch;
import static dev.thaw.integration.support.Requests.offsets;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EditedBroker;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeededRecords;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The exact shape of cold replies, seen on a bare connection. */
class FetchRulesTest extends EndToEnd {
  @Test
  void everyVersionGetsColdRecordsAndTheTrueEnds() throws IOException {
    TestTopic topic = served(kafka.newTopic("versions", 1).append(5)).append(2);

    for (int version = Requests.FETCH_LATEST; version >= ApiKeys.FETCH.oldestVersion(); version--) {
      // No Metadata request came first, so Thaw must look the topic's id up itself.
      try (KafkaSocket wire = thaw.wire()) {
        FetchResponseData reply =
            wire.call(fetch(topic, 0).setSessionEpoch(0), version, new FetchResponseData());
        PartitionData data = Requests.partitions(reply).get(0);
        assertThat(offsets(data)).isEqualTo(range(0, 5));
        assertThat(
                tuple(
                    reply.sessionId(),
                    data.highWatermark(),
                    data.lastStableOffset(),
                    data.preferredReadReplica()))
            .isEqualTo(tuple(0, 7L, 7L, -1));
      }
    }
  }

  @Test
  void theEndIsFreshWhenAReplyReachesIt() throws IOException {
    TestTopic topic = served(kafka.newTopic("fresh", 1).append(5));
    try (KafkaSocket wire = thaw.wire();
        KafkaSocket direct = new KafkaSocket(kafka.port(1))) {
      assertThat(callOne(wire, fetch(topic, 0)).highWatermark()).isEqualTo(5);
      direct.call(
          Requests.produce(topic, -1, new SimpleRecord(1L, new byte[1])),
          9,
          new ProduceResponseData());
      assertThat(callOne(wire, fetch(topic, 0)).highWatermark()).isEqualTo(6);
    }
  }

  @Test
  void threeColdPartitionsAllGetRecordsAndUnderTightLimitsNoneStarves() throws IOException {
    TestTopic topic = served(kafka.newTopic("three", 3).append(5));
    try (KafkaSocket wire = thaw.wire()) {
      assertThat(call(wire, fetch(topic, 0, 0, 0)))
          .allSatisfy(data -> assertThat(offsets(data)).isEqualTo(range(0, 5)));

      List<Integer> answered = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        call(wire, fetch(topic, 0, 0, 0).setMaxBytes(1)).stream()
            .filter(data -> !offsets(data).isEmpty())
            .forEach(data -> answered.add(data.partitionIndex()));
      }
      assertThat(answered).containsExactlyInAnyOrder(0, 1, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void hotAndColdShareMaxBytesAndTakeTurns(boolean coldFirst) throws IOException {
    TestTopic cold = served(withRecords(1, 100, 10_400));
    TestTopic hot = withRecords(1, 100, 10_400);
    FetchRequestData request =
        fetch(cold)
            .setMaxBytes(MIB)
            .setTopics(
                Stream.of(coldFirst ? cold : hot, coldFirst ? hot : cold)
                    .map(topic -> Requests.topic(topic, 0))
                    .toList());

    int[] most = new int[2];
    try (KafkaSocket wire = thaw.wire()) {
      await()
          .until(
              () -> {
                List<PartitionData> reply = call(wire, request);
                assertThat(reply.stream().mapToInt(data -> data.records().sizeInBytes()).sum())
                    .isLessThanOrEqualTo(MIB);
                Arrays.setAll(most, i -> Math.max(most[i], reply.get(i).records().sizeInBytes()));
                return most[0] > MIB / 3 && most[1] > MIB / 3;
              });
    }
  }

  @Test
  void onlyTheFirstOfTwoOversizeRecordsIsReturned() throws IOException {
    TestTopic topic = served(withRecords(2, 1, 2 * MIB));
    try (KafkaSocket wire = thaw.wire()) {
      assertThat(call(wire, fetch(topic, 0, 0).setMaxBytes(MIB)))
          .extracting(data -> offsets(data).size())
          .containsExactly(1, 0);
    }
  }

  @Test
  void aColdReplyWaitsBehindAHotOneThatWasAskedFirst() throws IOException {
    TestTopic topic = served(kafka.newTopic("order", 1).append(3));
    try (KafkaSocket wire = thaw.wire()) {
      callOne(wire, fetch(topic, 0));
      wire.send(fetch(topic, 3).setMaxWaitMs(300), Requests.FETCH_LATEST);
      wire.send(fetch(topic, 0), Requests.FETCH_LATEST);

      assertThat(offsets(receive(wire))).isEmpty();
      assertThat(offsets(receive(wire))).hasSize(3);
    }
  }

  @Test
  void aHotReplyWaitsBehindASlowColdOne() throws IOException {
    TestTopic topic = served(kafka.newTopic("order", 1).append(3)).append(1);
    Runnable release = thaw.faults.stall(".parquet");
    try (KafkaSocket wire = thaw.wire()) {
      wire.send(fetch(topic, 0), Requests.FETCH_LATEST);
      wire.send(fetch(topic, 3), Requests.FETCH_LATEST);
      wire.send(Requests.produce(topic, 0, new SimpleRecord(1L, new byte[1])), 9);
      await().alias("the broker has answered both").until(() -> topic.ends().equals(List.of(5L)));
      release.run();

      assertThat(offsets(receive(wire))).isEqualTo(range(0, 3));
      assertThat(offsets(receive(wire))).containsExactly(3L);
    }
  }

  @Test
  void aSlowReadGoesOnAndIsThereForALaterFetch() throws IOException {
    TestTopic topic = served(kafka.newTopic("slow", 1).append(3));
    Runnable release = thaw.faults.stall(".parquet");
    try (KafkaSocket wire = thaw.wire()) {
      await()
          .until(
              () ->
                  callOne(wire, fetch(topic, 0).setMaxWaitMs(100)).errorCode() == 0
                      && !thaw.faults.opened(".parquet").isEmpty());
      for (int i = 0; i < 4; i++) {
        PartitionData data = callOne(wire, fetch(topic, 0).setMaxWaitMs(100));
        assertThat(tuple(Requests.error(data), offsets(data)))
            .isEqualTo(tuple(Errors.NONE, List.of()));
      }
      assertThat(thaw.faults.opened(".parquet")).hasSize(1);
      release.run();

      assertThat(offsets(callOne(wire, fetch(topic, 0)))).hasSize(3);
      assertThat(thaw.faults.opened(".parquet"))
          .as("the read of the footer took in the pages")
          .hasSize(1);
    }
  }

  @Test
  void aFailureIsReportedHoweverLongTheFetchWaits() throws IOException {
    TestTopic topic = served(kafka.newTopic("patient", 1).append(3));
    thaw.faults.fail(".parquet");
    try (KafkaSocket wire = thaw.wire()) {
      assertThat(Requests.error(callOne(wire, fetch(topic, 0).setMaxWaitMs(3500))))
          .isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    }
  }

  @Test
  void aStalledColdPartitionDoesNotKeepAnIdleHotOneWaiting() throws IOException {
    TestTopic topic = served(kafka.newTopic("mixed", 2).append(3));
    Runnable release = thaw.faults.stall(".parquet");
    try (KafkaSocket wire = thaw.wire()) {
      // Far longer than the socket's timeout.
      assertThat(call(wire, fetch(topic, 0, 3).setMaxWaitMs(600_000)))
          .extracting(Requests::error)
          .containsOnly(Errors.NONE);
    } finally {
      release.run();
    }
  }

  @Test
  void aConsumerThatHangsUpDuringASlowReadSpoilsNothingForTheNext() throws IOException {
    TestTopic topic = served(kafka.newTopic("hangup", 1).append(3));
    Runnable release = thaw.faults.stall(".parquet");
    try (KafkaSocket quitter = thaw.wire()) {
      quitter.send(fetch(topic, 0), Requests.FETCH_LATEST);
      await().until(() -> !thaw.faults.opened(".parquet").isEmpty());
    }
    try (KafkaSocket wire = thaw.wire()) {
      wire.send(fetch(topic, 0), Requests.FETCH_LATEST);
      release.run();
      assertThat(offsets(receive(wire))).hasSize(3);
    }
  }

  @Test
  void aClientThatStopsReadingIsNotSentMore() throws IOException {
    TestTopic topic = served(withRecords(1, 1, 4 * MIB));
    try (KafkaSocket stalled = thaw.wire();
        KafkaSocket other = thaw.wire()) {
      for (int i = 0; i < 30; i++) {
        stalled.send(fetch(topic, 0), Requests.FETCH_LATEST);
      }
      for (int i = 0; i < 10; i++) {
        assertThat(offsets(callOne(other, fetch(topic, 0)))).hasSize(1);
      }
      assertThat(thaw.metric("thaw_cold_bytes_total", topic))
          .as("its socket's buffers, and one reply")
          .isLessThan((10 + 6) * 4.1 * MIB);

      for (int i = 0; i < 30; i++) {
        assertThat(offsets(receive(stalled))).hasSize(1);
      }
    }
  }

  private static PartitionData receive(KafkaSocket wire) throws IOException {
    return Requests.partitions(wire.receive(new FetchResponseData())).get(0);
  }

  private TestTopic withRecords(int partitions, int count, int size) {
    TestTopic topic = kafka.newTopic("sized", partitions);
    SeededRecords seeded = new SeededRecords(size);
    return topic.send(
        IntStream.range(0, partitions * count)
            .mapToObj(i -> topic.record(i % partitions, 1, seeded.bytes(size)))
            .toList());
  }

  @Test
  void aReplicaThatLagsSendsTheClientToTheLeaderInsteadOfResettingIt() throws IOException {
    TestTopic topic = kafka.newTopic("lagging", 1).append(5);
    thaw.topic(topic, TestThaw.TRIM).archive();
    topic.append(5);
    try (EditedBroker replica = EditedBroker.lagging(kafka.port(1));
        KafkaSocket wire =
            new KafkaSocket(thaw.kafka("127.0.0.1:" + replica.port(), Map.of()).start().port)) {
      Map<Long, Errors> answers =
          Map.of(
              4L,
              Errors.NONE,
              5L,
              Errors.NOT_LEADER_OR_FOLLOWER,
              9L,
              Errors.NOT_LEADER_OR_FOLLOWER,
              11L,
              Errors.OFFSET_OUT_OF_RANGE);
      for (long offset : answers.keySet()) {
        assertThat(Requests.error(Requests.callOne(wire, Requests.fetch(topic, offset))))
            .as("offset %d", offset)
            .isEqualTo(answers.get(offset));
      }
    }
  }
}
