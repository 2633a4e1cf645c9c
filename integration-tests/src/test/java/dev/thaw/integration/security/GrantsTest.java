package dev.thaw.integration.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.integration.support.WatchedBroker;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchResponse;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The broker's word is reused for 100 ms, by the connection that asked and for records alone. */
class GrantsTest extends EndToEnd {
  private static final int RECORDS = 2000;

  private TestTopic topic;

  @BeforeEach
  void createTopic() {
    topic = kafka.newTopic("granted", 1).append(RECORDS);
  }

  @Test
  void aReplaySeldomAsksTheBrokerButAlwaysDoesForTheEndAndForOutOfRange() throws IOException {
    thaw.topic(topic, TestThaw.TRIM).archive();
    try (WatchedBroker broker = new WatchedBroker(kafka, true);
        KafkaSocket wire = thaw.kafka(broker.bootstrap(), Map.of()).start().wire()) {
      readSome(wire);
      long before = broker.requests(ApiKeys.FETCH);
      for (int i = 0; i < 400; i++) {
        assertThat(Requests.offsets(readSome(wire))).startsWith(0L);
      }
      assertThat(broker.requests(ApiKeys.FETCH) - before).isLessThan(200);

      for (long offset : List.of(RECORDS - 1L, (long) RECORDS, RECORDS + 1L)) {
        readSome(wire);
        before = broker.requests(ApiKeys.FETCH);
        FetchResponseData.PartitionData data =
            Requests.callOne(wire, Requests.fetch(topic, offset).setMaxWaitMs(200));
        assertThat(broker.requests(ApiKeys.FETCH)).as("offset %d", offset).isGreaterThan(before);
        assertThat(Requests.error(data))
            .isEqualTo(offset > RECORDS ? Errors.OFFSET_OUT_OF_RANGE : Errors.NONE);
        assertThat(data.highWatermark()).isEqualTo(offset > RECORDS ? -1 : RECORDS);
      }
    }
  }

  @Test
  void aRevokedGrantStopsAFullSpeedReplayWithinAHundredMilliseconds() throws IOException {
    AclBinding read = SaslTest.allow(topic, "alice", AclOperation.READ);
    serveWithLogins();
    try (KafkaSocket wire = loggedIn(thaw.brokerPort(1), "alice");
        KafkaSocket direct = loggedIn(kafka.port(1) + 1, "alice")) {
      for (int i = 0; i < 50; i++) {
        assertThat(Requests.offsets(readSome(wire))).isNotEmpty();
      }

      kafka.admin().deleteAcls(List.of(read.toFilter()));

      long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
      while (Requests.error(readSome(direct)) != Errors.TOPIC_AUTHORIZATION_FAILED) {
        assertThat(System.nanoTime()).isLessThan(deadline);
        readSome(wire);
      }
      long refusedByBroker = System.nanoTime();
      // A fetch's start is measured, so a slow machine cannot fail this.
      for (long sent = refusedByBroker;
          Requests.error(readSome(wire)) == Errors.NONE;
          sent = System.nanoTime()) {
        assertThat(Duration.ofNanos(sent - refusedByBroker)).isLessThan(Duration.ofMillis(100));
      }
      assertThat(Requests.error(readSome(wire))).isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
    }
  }

  @Test
  void noOtherConnectionBenefitsFromAGrant() throws IOException {
    SaslTest.allow(topic, "alice", AclOperation.READ);
    SaslTest.allow(topic, "mallory", AclOperation.DESCRIBE);
    serveWithLogins();
    try (KafkaSocket alice = loggedIn(thaw.brokerPort(1), "alice");
        KafkaSocket mallory = loggedIn(thaw.brokerPort(1), "mallory")) {
      for (int i = 0; i < 50; i++) {
        assertThat(Requests.offsets(readSome(alice))).isNotEmpty();
        FetchResponseData.PartitionData refused = readSome(mallory);
        assertThat(Requests.error(refused)).isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
        assertThat(FetchResponse.recordsSize(refused)).isZero();
      }
    }
  }

  @Test
  void aSlowReadThatOutlastsItsGrantIsTakenOverAndStillReachesTheEnd() throws IOException {
    thaw.topic(topic, TestThaw.TRIM).archive();
    topic.append(5);
    thaw.with("replay: {max-reads: 1}").archive().start();
    String last =
        new LakeTable(thaw.table(topic))
            .files().stream()
                .filter(file -> file.recordCount() == 5)
                .findFirst()
                .orElseThrow()
                .location();
    try (KafkaSocket wire = thaw.wire()) {
      Runnable release = thaw.faults.stall(last);
      readSome(wire);
      readSome(wire);
      CompletableFuture.delayedExecutor(300, MILLISECONDS).execute(release);

      // The socket gives up long before this wait ends.
      FetchResponseData.PartitionData data =
          Requests.callOne(wire, Requests.fetch(topic, RECORDS).setMaxWaitMs(600_000));

      assertThat(Requests.offsets(data)).isEqualTo(range(RECORDS, RECORDS + 5));
    }
  }

  @Test
  void aNewLoginEndsAGrantAtOnce() throws IOException {
    thaw.topic(topic, TestThaw.TRIM).archive();
    try (WatchedBroker broker = new WatchedBroker(kafka, true);
        KafkaSocket wire = thaw.kafka(broker.bootstrap(), Map.of()).start().wire()) {
      for (int i = 0; i < 20; i++) {
        readSome(wire);
        // A listener without SASL answers with an error, and keeps the connection.
        wire.call(
            new SaslHandshakeRequestData().setMechanism("PLAIN"),
            1,
            new SaslHandshakeResponseData());
        long before = broker.requests(ApiKeys.FETCH);

        assertThat(Requests.offsets(readSome(wire))).isNotEmpty();

        assertThat(broker.requests(ApiKeys.FETCH)).isGreaterThan(before);
      }
    }
  }

  private void serveWithLogins() {
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw"));
    served(topic);
  }

  private FetchResponseData.PartitionData readSome(KafkaSocket wire) throws IOException {
    return Requests.callOne(wire, Requests.fetch(topic, 0).setMaxBytes(1000));
  }

  private static KafkaSocket loggedIn(int port, String user) throws IOException {
    KafkaSocket wire = new KafkaSocket(port);
    wire.call(
        new SaslHandshakeRequestData().setMechanism("PLAIN"), 0, new SaslHandshakeResponseData());
    wire.sendFrame("\0%s\0%s-secret".formatted(user, user).getBytes(UTF_8));
    wire.receiveFrame();
    return wire;
  }
}
