package dev.thaw.integration.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.thaw.app.server.SqlViews;
import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Requests;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.storage.sql.ViewCatalog;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A key that was deleted from a compacted topic stays deleted, however eager the cleaner is. */
class DeletedKeysTest extends EndToEnd {
  private TestTopic topic;

  @Test
  void aTombstoneThatWasCleanedWhileTheArchiverWasDownIsInferred() throws IOException {
    create("compact");
    send("kept=1", "gone=1", "back=1", "changed=1");
    thaw.topic(topic, "watermark: archive-end, " + TestThaw.KEEP).archive();
    send("gone", "back", "changed=2", "brief=1", "brief");
    cleanUntilWithout("gone", "back", "brief");
    send("back=2");

    thaw.archive().start();

    Map<String, String> state = Map.of("kept", "1", "back", "2", "changed", "2");
    assertThat(stateOf(thaw.read(topic))).isEqualTo(state);
    assertThat(thaw.rows(topic))
        .filteredOn(row -> row.getField("kafka_value") == null)
        .map(row -> Utils.utf8((ByteBuffer) row.getField("kafka_key")))
        .containsExactly("gone");
    assertThat(assertSucceeds("status")).contains("versions compacted away");
    assertSucceeds("verify");
  }

  /** The keys are more than one pass compares, and the deleted ones more than one step writes. */
  @Test
  @Tag("external")
  void moreKeysThanFitInMemoryAreComparedInPasses() {
    create("compact");
    String[] keys =
        IntStream.range(0, 80).mapToObj(i -> i + "x".repeat(500_000)).toArray(String[]::new);
    String[] gone = Arrays.copyOf(keys, 20);
    send(Stream.of(keys).map(key -> key + "=1").toArray(String[]::new));
    thaw.topic(topic, "watermark: archive-end, " + TestThaw.KEEP).archive();
    send(gone);
    cleanUntilWithout(gone);

    Map<String, String> state = stateOf(thaw.archive().start().read(topic));

    assertThat(state.keySet())
        .map(key -> Integer.valueOf(key.substring(0, key.indexOf('x'))))
        .containsExactlyInAnyOrderElementsOf(IntStream.range(20, 80).boxed().toList());
  }

  @Test
  void untilTheArchiverIsBackAReplayThatWouldReviveAKeyWaits() throws IOException {
    create("compact,delete");
    send("kept=1", "gone=1");
    thaw.topic(topic, TestThaw.KEEP).archive();
    send("gone");
    cleanUntilWithout("gone");
    thaw.start();

    assertThat(Requests.error(firstAnswer(topic, 0))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    try (ViewCatalog views = SqlViews.openPrivate(thaw.config(), thaw.folder.resolve("scratch"))) {
      assertThatThrownBy(
              () -> views.loadTable(TableIdentifier.of("merged", TestThaw.tableId(topic).name())))
          .hasMessageContaining("tombstones");
    }
    awaitFaultGauge(topic, 1);
    assertThat(assertSucceeds("status")).contains("compacted away", "Run the archiver");
    assertFails("doctor", "compacted away", "Run the archiver");

    thaw.archive();
    assertThat(stateOf(thaw.read(topic))).isEqualTo(Map.of("kept", "1"));
    awaitFaultGauge(topic, 0);
  }

  @Test
  void aProxyThatCannotLoadTheTableLetsNoConsumerPastACleanedTombstone() throws IOException {
    create("compact,delete");
    topic.configure("delete.retention.ms", "3600000");
    send("gone=1", "kept=1", "gone");
    thaw.topic(topic, TestThaw.KEEP).archive();
    topic.configure("delete.retention.ms", "1");
    cleanUntilWithout("gone");
    long end = topic.ends().get(0);
    send("new=1");
    Runnable release = thaw.faults.stall(".metadata.json");
    thaw.start();

    assertThat(Requests.error(firstAnswer(topic, 2))).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
    assertThat(Requests.offsets(firstAnswer(topic, end)))
        .as("hot traffic goes on")
        .containsExactly(end);
    try (var resuming = thaw.consumerAt(topic, 1, Map.of())) {
      assertThat(SeenRecord.offsets(Clients.pollUntil(resuming, seen -> !seen.isEmpty())))
          .containsExactly(1L);
      release.run();
      assertThat(Clients.readToEnd(resuming).get(0))
          .extracting(SeenRecord::offset, SeenRecord::value)
          .containsExactly(2L, null);
    }
  }

  @Test
  void statusAndDoctorSayThatAPatternSkipsACompactedTopic() {
    create("compact");
    thaw.entry("pattern: '%s', %s".formatted(topic.name(), TestThaw.KEEP));

    assertThat(List.of(assertSucceeds("doctor"), assertSucceeds("status")))
        .allSatisfy(
            said ->
                assertThat(said)
                    .contains(topic.name(), "skipped", "`include-compacted: true`")
                    .doesNotContain(TestThaw.tableId(topic) + " does not exist yet. Archiving"));
  }

  private void create(String policy) {
    topic =
        kafka.newTopic(
            "keys",
            1,
            Map.of(
                "cleanup.policy",
                policy,
                "delete.retention.ms",
                "1",
                "segment.ms",
                "1",
                "min.cleanable.dirty.ratio",
                "0.0001"));
  }

  /** Each is a key and a value, or a key alone for a tombstone, in a batch of its own. */
  private void send(String... changes) {
    try (var producer =
        Clients.producer(
            kafka.bootstrap(),
            Map.of("enable.idempotence", false, "linger.ms", 0, "compression.type", "lz4"))) {
      for (String change : changes) {
        String[] parts = change.split("=", -1);
        Clients.send(
            producer,
            List.of(
                new ProducerRecord<>(
                    topic.name(),
                    parts[0].getBytes(UTF_8),
                    parts.length > 1 ? parts[1].getBytes(UTF_8) : null)));
      }
    }
  }

  private void cleanUntilWithout(String... keys) {
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () -> {
              send("filler=1");
              return topic.read().stream()
                  .noneMatch(record -> List.of(keys).contains(Utils.utf8(record.key())));
            });
  }

  private static Map<String, String> stateOf(List<SeenRecord> records) {
    Map<String, String> state = new HashMap<>();
    records.forEach(
        record ->
            state.compute(
                Utils.utf8(record.key()),
                (key, before) -> record.value() == null ? null : Utils.utf8(record.value())));
    state.remove("filler");
    return state;
  }
}
