package dev.thaw.integration.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.testkit.CapturedLogs;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

/** What one client may take from the others. */
class LimitsTest extends EndToEnd {
  @Test
  void aConnectionOverTheLimitIsClosedUntilAnotherLeaves() throws IOException {
    thaw.proxyKeys("max-connections: 2").start();
    try (KafkaSocket first = greeted(thaw.wire())) {
      try (KafkaSocket second = greeted(thaw.wire());
          KafkaSocket third = thaw.wire()) {
        assertThat(third.isHungUp()).isTrue();
        assertThat(dropped("max-connections")).isOne();
        greeted(second);
      }
      await().until(() -> thaw.metric("thaw_connections") == 1);
      greeted(thaw.wire()).close();
      greeted(first);
    }
  }

  @Test
  void strangersAreLimitedInNumberSizeAndTimeAndThoseWhoLoggedInAreNot() throws IOException {
    TestTopic topic = kafka.newTopic("strangers", 1);
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw"))
        .proxyKeys("max-unauthenticated: 1, login-timeout: 3s")
        .start();
    try (KafkaSocket member = thaw.wire()) {
      member.call(
          new SaslHandshakeRequestData().setMechanism("PLAIN"), 1, new SaslHandshakeResponseData());
      member.call(
          new SaslAuthenticateRequestData().setAuthBytes("\0thaw\0thaw-secret".getBytes(UTF_8)),
          1,
          new SaslAuthenticateResponseData());

      try (KafkaSocket stranger = greeted(thaw.wire());
          KafkaSocket another = thaw.wire()) {
        assertThat(another.isHungUp()).isTrue();
        assertThat(dropped("max-unauthenticated")).isOne();
        assertThat(stranger.isHungUp()).isTrue();
        assertThat(dropped("login-timeout")).isOne();
      }
      try (KafkaSocket stranger = thaw.wire()) {
        stranger.sendBytes(ByteBuffer.allocate(4).putInt(Requests.MIB).array());
        assertThat(stranger.isHungUp()).isTrue();
        assertThat(dropped("error")).isOne();
      }
      member.call(
          Requests.produce(topic, 1, new SimpleRecord(new byte[Requests.MIB])),
          9,
          new ProduceResponseData());
      assertThat(topic.ends()).containsExactly(1L);
    }
  }

  @Test
  void anIdleConnectionIsClosedButNotOneThatWaitsForAReply() throws IOException {
    TestTopic topic = kafka.newTopic("idle", 1);
    thaw.proxyKeys("idle-timeout: 1s").start();
    try (KafkaSocket waiting = thaw.wire()) {
      waiting.send(Requests.fetch(topic, 0), Requests.FETCH_LATEST);
      for (int i = 0; i < 2; i++) {
        try (KafkaSocket idle = greeted(thaw.wire())) {
          assertThat(idle.isHungUp()).isTrue();
        }
      }
      topic.append(1);
      assertThat(
              Requests.offsets(
                  Requests.partitions(waiting.receive(new FetchResponseData())).get(0)))
          .containsExactly(0L);
    }
  }

  @Test
  void aTlsClientOnAPlainPortIsNamedAsSuch() throws IOException {
    thaw.start();
    try (CapturedLogs logs = CapturedLogs.ofThaw();
        KafkaSocket wire = thaw.wire()) {
      wire.sendBytes(new byte[] {0x16, 3, 3, 1, 0, 1});
      assertThat(wire.isHungUp()).isTrue();
      assertThat(logs.lines()).anyMatch(line -> line.contains("it seems to use TLS"));
    }
  }

  @Test
  void overTheLimitOfReadsEachConnectionStillGetsOne() throws IOException {
    TestTopic topic = kafka.newTopic("reads", 8).append(3);
    thaw.with("replay: {max-reads: 2}");
    served(topic);
    Runnable resume = thaw.faults.stall(".parquet");
    try (KafkaSocket greedy = thaw.wire();
        KafkaSocket other = thaw.wire()) {
      FetchRequestData all = Requests.fetch(topic, new long[8]).setMaxWaitMs(0);
      Requests.call(greedy, all);
      Requests.call(greedy, all);
      assertThat(thaw.metric("thaw_cold_reads")).isEqualTo(2);
      Requests.call(other, all);
      assertThat(thaw.metric("thaw_cold_reads")).isEqualTo(3);
      Requests.call(other, Requests.fetch(topic, 1).setMaxWaitMs(0));
      assertThat(thaw.metric("thaw_cold_reads")).as("after a seek").isEqualTo(3);
    } finally {
      resume.run();
    }
    assertThat(thaw.read(topic)).hasSize(24);
  }

  @Test
  void aClientOverItsColdRateGetsHotRecordsOnlyAndOthersGoOn() throws IOException {
    TestTopic hot = kafka.newTopic("hot", 1).append(1);
    TestTopic cold = kafka.newTopic("rate", 1);
    // Always sent whole, and more than a minute's allowance.
    cold.send(List.of(cold.record(0, 1, new byte[8 * Requests.MIB])));
    thaw.with("replay: {client-bytes-per-second: 64KiB}");
    served(cold);
    try (KafkaSocket first = thaw.wire();
        KafkaSocket second = thaw.wire()) {
      assertThat(Requests.offsets(Requests.callOne(first, Requests.fetch(cold, 0))))
          .containsExactly(0L);

      assertThat(
              Requests.offsets(Requests.callOne(second, Requests.fetch(cold, 0).setMaxWaitMs(300))))
          .isEmpty();
      FetchRequestData both =
          Requests.fetch(cold, 0)
              .setTopics(List.of(Requests.topic(cold, 0), Requests.topic(hot, 0)));
      assertThat(Requests.call(second, both))
          .extracting(Requests::offsets)
          .containsExactly(List.of(), List.of(0L));
    }
    assertThat(thaw.read(cold)).as("under another client id").hasSize(1);
    assertThat(thaw.metric("thaw_cold_throttled_total")).isGreaterThanOrEqualTo(2);
  }

  @Test
  void aTopicCanReportKafkasOwnStartAsEarliestAndStillServeItsHistory() {
    TestTopic topic = kafka.newTopic("earliest", 1).appendAt(10, 20, 30, 40);
    thaw.topic(topic, "earliest: kafka, archive: {trim-kafka: {keep-records: 1}}")
        .archive()
        .start();

    assertThat(SeenRecord.offsets(thaw.read(topic))).containsExactly(3L);
    try (var consumer = thaw.consumerAt(topic, 0, Map.of())) {
      assertThat(SeenRecord.offsets(Clients.readToEnd(consumer))).isEqualTo(range(0, 4));
      assertThat(
              consumer
                  .offsetsForTimes(Map.of(topic.partition(0), 15L))
                  .get(topic.partition(0))
                  .offset())
          .isOne();
    }
  }

  private double dropped(String reason) throws IOException {
    return thaw.metric("thaw_connections_dropped_total{reason=\"%s\"}".formatted(reason));
  }

  private static KafkaSocket greeted(KafkaSocket wire) throws IOException {
    assertThat(
            wire.call(new ApiVersionsRequestData(), 0, new ApiVersionsResponseData()).errorCode())
        .isZero();
    return wire;
  }
}
