package dev.thaw.integration.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.RawHeaders;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.data.Record;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A running proxy meets a topic's first header key that is not UTF-8. */
class HeaderKeysEndToEndTest extends SqlFixture {
  private static final List<String> PLAIN = List.of("68=01");
  private static final List<String> LATIN = List.of("6772f6df65=01", "68");

  private final TestTopic topic = kafka.newTopic("keys", 1);

  @Test
  void replaysAndViewsGoOnWhileTheTableChangesItsLayout() {
    RawHeaders.send(topic, System.currentTimeMillis(), "{\"a\":1}", PLAIN);
    thaw.with(NEVER_REFRESH).topic(topic, TestThaw.TRIM + ", value: json").archive();
    start();
    assertThat(replay()).containsExactly(PLAIN);

    RawHeaders.send(topic, System.currentTimeMillis(), "{\"a\":2}", LATIN);
    assertThat(keys("hotset")).containsExactly("6772f6df65", "h");
    assertThat(keys("merged")).containsExactly("h", "6772f6df65", "h");
    assertThat(thaw.table(topic).properties()).containsEntry("thaw.layout-version", "1");

    thaw.archive();
    RawHeaders.send(topic, System.currentTimeMillis(), "{\"a\":3}", List.of("ff"));

    assertThat(topic.starts()).containsExactly(2L);
    assertThat(replay()).containsExactly(PLAIN, LATIN, List.of("ff"));
    assertThat(keys("merged")).containsExactly("h", "6772f6df65", "h", "ff");
  }

  @Test
  void aTopicWithoutATableShowsTheBytesToo() {
    RawHeaders.send(topic, System.currentTimeMillis(), "one", PLAIN);
    thaw.topic(topic, TestThaw.KEEP);
    start();
    assertThat(keys("hotset")).containsExactly("h");

    RawHeaders.send(topic, System.currentTimeMillis(), "two", LATIN);

    assertThat(keys("hotset")).containsExactly("h", "6772f6df65", "h");
  }

  @ParameterizedTest
  @ValueSource(strings = {"key binary, value binary", "key string, value binary, key_bytes binary"})
  void anotherWritersTableGivesAndTakesTheBytes(String header) {
    topic.skip(2);
    ByteBuffer bytes = ByteBuffer.wrap(new byte[] {(byte) 0xfe});
    Map<String, Object> stored =
        header.contains("key_bytes")
            ? LakeTable.row("key", "\uFFFD", "key_bytes", bytes)
            : LakeTable.row("key", bytes);
    // Rows that are out of order take the generic reader.
    LakeTable.create(
            thaw.newCatalog(),
            "lake.saved",
            TestSchemas.of(
                "part int, pos long, payload binary, notes list<struct<%s>>".formatted(header)))
        .append(
            Stream.of(1L, 0L)
                .map(offset -> LakeTable.row("part", 0, "pos", offset, "notes", List.of(stored)))
                .toList());
    RawHeaders.send(topic, System.currentTimeMillis(), "hot", List.of("ff"));
    thaw.topic(
        topic,
        "table: lake.saved, layout: {partition: part, offset: pos, value: payload, headers:"
            + " notes}");
    start();

    assertThat(replay()).containsExactly(List.of("fe"), List.of("fe"), List.of("ff"));
    assertThat(keys("merged", "pos", "notes")).containsExactly("fe", "fe", "ff");
  }

  private List<List<String>> replay() {
    return RawHeaders.of(Clients.readAll(thaw.bootstrap(), topic, Map.of()));
  }

  private List<String> keys(String view) {
    return keys(view, "kafka_offset", "kafka_headers");
  }

  /** A key is in hex where the row has its bytes. */
  private List<String> keys(String view, String offset, String headers) {
    return Engine.rows(engine.load(view, topic)).stream()
        .sorted(Comparator.comparing(row -> (Long) row.getField(offset)))
        .flatMap(row -> ((List<?>) row.getField(headers)).stream().map(Record.class::cast))
        .map(
            header ->
                Objects.requireNonNullElse(header.getField("key_bytes"), header.getField("key")))
        .map(
            key ->
                key instanceof ByteBuffer bytes
                    ? HexFormat.of().formatHex(Utils.toArray(bytes))
                    : key.toString())
        .toList();
  }
}
