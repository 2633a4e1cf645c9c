package dev.thaw.storage.safety.claims;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.catalog.CatalogSettings;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The claims in Kafka. The rules that follow from them are tested end to end, and by simulation.
 */
class ClaimLogTest {
  private static final DeploymentIdentity DEPLOYMENT =
      DeploymentIdentity.of(
          new CatalogSettings(
              "thaw",
              Map.of(
                  "uri",
                  "jdbc:postgresql://db.example.com/iceberg?password=secret",
                  "warehouse",
                  "s3://lake/warehouse")),
          Namespace.of("coldset"),
          Optional.empty());

  private final KafkaCluster kafka = KafkaCluster.shared();
  private final String topic = "claimed-" + UUID.randomUUID();
  private final UUID table = UUID.randomUUID();

  @AutoClose private final ClaimLog log = newLog();

  /** The kept file never changes. */
  @Test
  void aClaimOfVersionOneIsReadAndIsStillThisDeployments() throws IOException {
    List<String> kept = Files.readAllLines(Path.of("src/test/kept/claim-1.txt"));

    HistoryClaim claim = ClaimFormat.read(kept.get(0), kept.get(1)).orElseThrow();

    assertThat(claim)
        .isEqualTo(
            new HistoryClaim(
                "orders",
                new Uuid(1, 2),
                UUID.fromString("5f0c8a52-3f6e-4d0b-9a57-1c2f6f1b7e11"),
                "coldset.orders",
                DEPLOYMENT,
                Map.of(0, new Range(0, 1200), 1, new Range(70, 900)),
                Set.of(UUID.fromString("0b7d1c3e-8a41-4f55-b0c2-6d9e2a4f8c10")),
                true,
                false));
    assertThat(List.of(ClaimFormat.key(claim), ClaimFormat.value(claim))).isEqualTo(kept);
  }

  /** The kept file never changes. */
  @Test
  void aSourceClaimOfVersionOneIsReadAndOneOfAnotherVersionFitsNothing() throws IOException {
    List<String> kept = Files.readAllLines(Path.of("src/test/kept/source-claim-1.txt"));
    String name = SourceClaimFormat.topicOf(kept.get(0)).orElseThrow();

    SourceClaim claim = SourceClaimFormat.read(name, kept.get(1));

    assertThat(claim)
        .isEqualTo(new SourceClaim("big-orders", new Uuid(1, 3), "orders", new Uuid(1, 2)));
    assertThat(SourceClaimFormat.record(claim)).isEqualTo(Map.entry(kept.get(0), kept.get(1)));
    SourceClaim newer = SourceClaimFormat.read(name, kept.get(1).replace(":1,", ":2,"));
    assertThatThrownBy(() -> newer.requireSameOffsetsAs(claim)).hasMessageContaining("cannot read");
  }

  @Test
  void aWriterThatKnowsLessTakesNothingBack() {
    log.write(List.of(claim(new Range(0, 100), true)));
    try (ClaimLog other = newLog()) {
      other.write(List.of(claim(new Range(10, 50), false)));
    }

    List<SeenRecord> records = kafka.topic(ClaimLog.TOPIC).read();
    SeenRecord last = records.get(records.size() - 1);
    assertThat(ClaimFormat.read(Utils.utf8(last.key()), Utils.utf8(last.value())))
        .contains(claim(new Range(0, 100), true));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"{\"version\":2}", "not JSON", "", "{\"version\":1,\"offsets\":{\"x\":[]}}"})
  void aClaimThatCannotBeReadClaimsAllThatKafkaHasLostUntilItIsForgotten(String value) {
    log.write(List.of(claim(new Range(0, 0), false)));
    TestTopic claims = kafka.topic(ClaimLog.TOPIC);
    claims.send(
        Stream.of("no claim's key", topic + "/" + table + "/" + DEPLOYMENT.id())
            .map(
                key ->
                    new ProducerRecord<>(
                        claims.name(), 0, key.getBytes(UTF_8), value.getBytes(UTF_8)))
            .toList());

    log.refresh().join();
    assertThat(missingBelow(7)).map(MissingHistory::offsets).contains(new Range(0, 7));

    log.write(log.of(topic).asForgotten());
    assertThat(missingBelow(7)).isEmpty();
  }

  @Test
  void aRunningThawWritesItsClaimsAgainWhenTheirTopicIsDeleted() {
    SourceClaim source = new SourceClaim(topic, new Uuid(1, 3), "orders", new Uuid(1, 2));
    log.write(source);
    log.write(List.of(claim(new Range(0, 100), true)));
    await().until(() -> log.refresh().join() && !kafka.topic(ClaimLog.TOPIC).read().isEmpty());

    KafkaCluster.get(kafka.admin().deleteTopics(List.of(ClaimLog.TOPIC)).all());

    await()
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              log.refresh().join();
              try (ClaimLog other = newLog()) {
                other.refresh().join();
                assertThat(other.of(topic).active())
                    .containsExactly(claim(new Range(0, 100), true));
                assertThat(other.sourceOf(topic)).contains(source);
              }
            });
  }

  @Test
  void aTopicThatWouldLoseClaimsToRetentionTakesNone() {
    log.write(List.of(claim(new Range(0, 1), false)));
    TestTopic claims = kafka.topic(ClaimLog.TOPIC).configure("cleanup.policy", "compact,delete");
    try {
      assertThatThrownBy(() -> log.write(List.of(claim(new Range(0, 2), true))))
          .hasStackTraceContaining("Set its cleanup.policy to compact");
    } finally {
      claims.configure("cleanup.policy", "compact");
    }
  }

  private Optional<MissingHistory> missingBelow(long logStart) {
    return log.of(topic).missing(new Uuid(9, 9), ConfiguredTables.NONE, Map.of(0, logStart));
  }

  private HistoryClaim claim(Range offsets, boolean hasTrimmed) {
    return new HistoryClaim(
        topic,
        new Uuid(1, 2),
        table,
        "coldset.claimed",
        DEPLOYMENT,
        Map.of(0, offsets),
        Set.of(),
        hasTrimmed,
        false);
  }

  private ClaimLog newLog() {
    return new ClaimLog(Map.of("bootstrap.servers", kafka.bootstrap()), kafka.admin(), DEPLOYMENT);
  }
}
