package dev.thaw.integration.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.KafkaSocket;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The broker's ACLs govern history, because the broker sees the real user and answers first. */
public class SaslTest extends EndToEnd {
  private TestTopic topic;

  @BeforeEach
  void createTopic() {
    topic = kafka.newTopic("secret", 1).append(10);
    thaw.kafka(kafka.saslBootstrap(), KafkaCluster.login("thaw"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "watermark: broker-start, " + TestThaw.TRIM,
        "watermark: archive-end, " + TestThaw.KEEP
      })
  void aUserWithoutReadGetsNoHistoryEvenFromAWarmCache(String settings) {
    AclBinding alice = allow(topic, "alice", AclOperation.READ);
    allow(topic, "mallory", AclOperation.DESCRIBE);
    thaw.topic(topic, settings).archive().start();

    try (var consumer = thaw.consumerAt(topic, 0, KafkaCluster.login("alice"))) {
      assertThat(Clients.readToEnd(consumer)).hasSize(10);
      assertThatThrownBy(
              () -> Clients.readAll(thaw.bootstrap(), topic, KafkaCluster.login("mallory")))
          .isInstanceOf(TopicAuthorizationException.class);

      KafkaCluster.get(kafka.admin().deleteAcls(List.of(alice.toFilter())).all());
      await()
          .until(
              () ->
                  KafkaCluster.get(kafka.admin().describeAcls(alice.toFilter()).values())
                      .isEmpty());
      consumer.seek(topic.partition(0), 0);
      assertThatThrownBy(() -> Clients.pollUntil(consumer, records -> !records.isEmpty()))
          .as("on the same connection")
          .isInstanceOf(TopicAuthorizationException.class);
    }
  }

  @Test
  void aClientThatHasNotLoggedInGetsNothingAndAWrongPasswordIsSaidSo() throws IOException {
    served(topic);
    assertThat(Clients.readAll(thaw.bootstrap(), topic, KafkaCluster.login("thaw"))).hasSize(10);

    try (KafkaSocket wire = thaw.wire()) {
      wire.send(Requests.fetch(topic, 0), 12);
      assertThat(wire.isHungUp()).isTrue();
    }
    assertThatThrownBy(() -> Clients.readAll(thaw.bootstrap(), topic, KafkaCluster.login("nobody")))
        .isInstanceOf(SaslAuthenticationException.class);
  }

  @Test
  void bareTokensFollowAVersionZeroHandshake() throws IOException {
    allow(topic, "alice", AclOperation.READ);
    served(topic);

    try (KafkaSocket wire = thaw.wire()) {
      assertThat(
              wire.call(
                      new SaslHandshakeRequestData().setMechanism("PLAIN"),
                      0,
                      new SaslHandshakeResponseData())
                  .errorCode())
          .isZero();
      wire.sendFrame("\0alice\0alice-secret".getBytes(UTF_8));
      assertThat(wire.receiveFrame()).isEmpty();
      assertThat(Requests.offsets(Requests.callOne(wire, Requests.fetch(topic, 0)))).hasSize(10);
    }
  }

  @Test
  void scramLogsInAgainInTheMiddleOfAConnection() {
    UserScramCredentialAlteration credential =
        new UserScramCredentialUpsertion(
            "carol", new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096), "carol-secret");
    KafkaCluster.get(kafka.admin().alterUserScramCredentials(List.of(credential)).all());
    allow(topic, "carol", AclOperation.READ);
    served(topic);
    Map<String, Object> login = new HashMap<>(KafkaCluster.login("carol"));
    login.put("sasl.mechanism", "SCRAM-SHA-256");
    login.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.scram.ScramLoginModule required username=carol"
            + " password=\"carol-secret\";");

    try (var consumer = thaw.consumerAt(topic, 0, login)) {
      Clients.pollUntil(
          consumer, records -> metric(consumer.metrics(), "successful-reauthentication-total") > 0);
      consumer.seek(topic.partition(0), 0);
      assertThat(Clients.readToEnd(consumer)).hasSize(10);
    }
  }

  static double metric(Map<MetricName, ? extends Metric> metrics, String name) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals(name))
        .mapToDouble(metric -> (Double) metric.metricValue())
        .sum();
  }

  public static AclBinding allow(TestTopic topic, String user, AclOperation operation) {
    KafkaCluster kafka = topic.cluster();
    AclBinding binding =
        new AclBinding(
            new ResourcePattern(ResourceType.TOPIC, topic.name(), PatternType.LITERAL),
            new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW));
    KafkaCluster.get(kafka.admin().createAcls(List.of(binding)).all());
    await()
        .until(
            () ->
                !KafkaCluster.get(kafka.admin().describeAcls(binding.toFilter()).values())
                    .isEmpty());
    return binding;
  }
}
