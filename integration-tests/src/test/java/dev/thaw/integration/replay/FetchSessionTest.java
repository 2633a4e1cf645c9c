package dev.thaw.integration.replay;

import static dev.thaw.integration.support.Requests.fetch;
import static dev.thaw.integration.support.Requests.offsets;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Incremental fetch sessions, which hide offsets from the proxy. */
class FetchSessionTest extends EndToEnd {
  @Test
  void aClientThatTailsAServedTopicSendsAndGetsOnlyWhatChanged() throws IOException {
    TestTopic topic = served(kafka.newTopic("tailed", 3).append(5));
    try (KafkaSocket wire = thaw.wire()) {
      int session = open(wire, fetch(topic, 5, 5, 5));
      assertThat(next(wire, session, 1, new FetchRequestData()).responses()).isEmpty();

      topic.send(List.of(topic.record(1, 1, new byte[1])));
      FetchRequestData waiting = new FetchRequestData().setMinBytes(1).setMaxWaitMs(20_000);
      assertThat(Requests.partitions(next(wire, session, 2, waiting)))
          .singleElement()
          .satisfies(data -> assertThat(offsets(data)).containsExactly(5L));
    }
  }

  @Test
  void aSeekIntoHistoryEndsTheSessionAndIsNeverOutOfRange() throws IOException {
    TestTopic topic = served(kafka.newTopic("rewound", 1).append(5));
    try (KafkaSocket wire = thaw.wire();
        KafkaSocket direct = new KafkaSocket(kafka.port(1))) {
      int session = open(wire, fetch(topic, 5));
      assertStartsOver(next(wire, session, 1, fetch(topic, 0)));
      assertStartsOver(next(wire, session, 2, new FetchRequestData()));

      FetchResponseData cold = next(wire, 0, 0, fetch(topic, 0));
      assertThat(offsets(Requests.partitions(cold).get(0))).isEqualTo(range(0, 5));
      assertThat(cold.sessionId()).isZero();
      // The broker was made to close it.
      assertStartsOver(next(direct, session, 2, new FetchRequestData()));
    }
  }

  @Test
  void aFetchThatWouldOpenOneAndTurnsOutColdOpensNone() throws IOException {
    TestTopic topic = served(kafka.newTopic("opening", 1).append(5));
    try (KafkaSocket wire = thaw.wire()) {
      FetchResponseData cold = next(wire, open(wire, fetch(topic, 5)), 0, fetch(topic, 0));
      assertThat(offsets(Requests.partitions(cold).get(0))).isEqualTo(range(0, 5));
      assertThat(cold.sessionId()).isZero();
    }
  }

  @Test
  void anOffsetThatStandsStillIsNotLeftToTheBrokerOnceKafkaIsTrimmedPastIt() throws IOException {
    TestTopic topic = served(kafka.newTopic("overtaken", 1).append(5));
    try (KafkaSocket wire = thaw.wire()) {
      int session = open(wire, fetch(topic, 5));
      topic.append(3);
      thaw.archive();
      assertStartsOver(next(wire, session, 1, new FetchRequestData()));
      assertThat(offsets(Requests.callOne(wire, fetch(topic, 5)))).isEqualTo(range(5, 8));
    }
  }

  @Test
  void norOnceTheWatermarkHasPassedIt() throws IOException {
    TestTopic topic = kafka.newTopic("passed", 1).append(5);
    thaw.topic(topic, "watermark: archive-end, " + TestThaw.KEEP)
        .with("replay: {refresh-every: 1s}")
        .archive()
        .start();
    try (KafkaSocket wire = thaw.wire();
        KafkaSocket other = thaw.wire()) {
      int session = open(wire, fetch(topic, 5));
      topic.append(3);
      thaw.archive();
      await()
          .until(
              () -> {
                Requests.callOne(other, fetch(topic, 5));
                return thaw.metric("thaw_cold_bytes_total", topic) > 0;
              });
      assertStartsOver(next(wire, session, 1, new FetchRequestData()));
    }
  }

  @Test
  void aSessionThatThisConnectionDidNotOpenIsRefused() throws IOException {
    TestTopic topic = served(kafka.newTopic("foreign", 1).append(5));
    try (KafkaSocket wire = thaw.wire();
        KafkaSocket direct = new KafkaSocket(kafka.port(1))) {
      open(wire, fetch(topic, 5));
      assertStartsOver(next(wire, open(direct, fetch(topic, 5)), 1, new FetchRequestData()));
    }
  }

  @Test
  void aConsumerGoesBackAndForthBetweenTailAndHistory() {
    TestTopic topic = served(kafka.newTopic("roaming", 1).append(5));
    try (var consumer = thaw.consumerAt(topic, 5, Map.of("fetch.max.wait.ms", 1))) {
      for (int round = 0; round < 3; round++) {
        double enough = fetches(consumer) + 40;
        while (fetches(consumer) < enough) {
          assertThat(consumer.poll(Duration.ofMillis(20))).isEmpty();
        }
        consumer.seek(topic.partition(0), 0);
        assertThat(SeenRecord.offsets(Clients.readToEnd(consumer))).isEqualTo(range(0, 5));
      }
    }
  }

  @Test
  void unservedTopicsKeepTheirSessionsUntilAColdPartitionJoins() throws IOException {
    TestTopic cold = served(kafka.newTopic("session", 1).append(3));
    TestTopic hot = kafka.newTopic("session", 1).append(1);
    try (KafkaSocket wire = thaw.wire()) {
      int session =
          wire.call(fetch(hot, 0).setSessionEpoch(0), 12, new FetchResponseData()).sessionId();
      assertThat(session).isNotZero();
      assertThat(
              wire.call(
                      fetch(hot, 0).setSessionId(session).setSessionEpoch(1),
                      12,
                      new FetchResponseData())
                  .errorCode())
          .isZero();

      assertStartsOver(
          wire.call(
              fetch(cold, 0).setSessionId(session).setSessionEpoch(2),
              12,
              new FetchResponseData()));
    }
    try (var consumer = thaw.consumerAt(hot, 0, Map.of())) {
      assertThat(Clients.readToEnd(consumer)).hasSize(1);
      consumer.assign(List.of(hot.partition(0), cold.partition(0)));
      consumer.seek(cold.partition(0), 0);
      assertThat(Clients.readToEnd(consumer)).hasSize(3);
    }
  }

  /** Asks for a session until there is one. */
  private static int open(KafkaSocket wire, FetchRequestData fetch) throws IOException {
    for (int attempt = 0; attempt < 100; attempt++) {
      int session = next(wire, 0, 0, fetch.setMaxWaitMs(0)).sessionId();
      if (session != 0) {
        return session;
      }
    }
    throw new AssertionError("no session was opened");
  }

  private static FetchResponseData next(
      KafkaSocket wire, int session, int epoch, FetchRequestData fetch) throws IOException {
    return wire.call(
        fetch.setSessionId(session).setSessionEpoch(epoch),
        Requests.FETCH_LATEST,
        new FetchResponseData());
  }

  private static void assertStartsOver(FetchResponseData reply) {
    assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    assertThat(reply.responses()).isEmpty();
  }

  private static double fetches(Consumer<?, ?> consumer) {
    return consumer.metrics().entrySet().stream()
        .filter(metric -> metric.getKey().name().equals("fetch-total"))
        .mapToDouble(metric -> (Double) metric.getValue().metricValue())
        .sum();
  }
}
