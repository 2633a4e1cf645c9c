package dev.thaw.integration.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.server.ProxyServer;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.KeptTable;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.progress.ProgressFormat;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.RawHeaders;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every release's table in {@code src/test/kept} must still replay, and take new records. Those
 * folders never change. To add this release's, run this test with {@code -Dthaw.keep=VERSION}. A
 * name that ends in {@code layout-2} gives a table with a header key that is not UTF-8.
 */
class KeptTablesTest {
  private static final Path KEPT = Path.of("src/test/kept");
  private static final long TIME = 1_700_000_000_000L;
  private static final String LAST_VALUE = "{\"id\":2,\"price\":1.5}";

  /** What every kept table holds, by offset. Offsets 2 and 3 are a hole, and 5 and 6 a gap. */
  private static final List<SeenRecord> RECORDS =
      List.of(
          seen(
              0,
              "a",
              "{\"id\":1,\"tags\":[\"x\"]}",
              new RecordHeader("h", new byte[] {1}),
              new RecordHeader("h", null)),
          seen(1, null, "not JSON"),
          seen(4, "", null),
          seen(7, "b", LAST_VALUE));

  /** The headers of offset 7 in a table of layout 2. It then has no key. */
  private static final List<String> BINARY_KEYS = List.of("6772f6df65=01", "68", "efbfbd=");

  private final KafkaCluster kafka = KafkaCluster.shared();

  @TempDir Path folder;

  static Stream<Path> releases() throws IOException {
    String version = System.getProperty("thaw.keep");
    if (version != null) {
      new KeptTablesTest().write(Files.createDirectory(KEPT.resolve(version)));
    }
    try (Stream<Path> folders = Files.list(KEPT)) {
      return folders.sorted().toList().stream();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void replaysAndArchivesOnward(Path release) throws IOException {
    TestTopic topic = kafka.newTopic("kept", 1).skip(8);
    KeptTable kept = new KeptTable(folder, topic).copiedFrom(release);
    SeenRecord next = seen(8, "c", "{\"id\":3}");
    send(topic, next);

    kept.archive("");

    assertThat(topic.read()).isEmpty();
    try (ProxyServer server = ProxyServer.start(kept.config(""), false)) {
      List<SeenRecord> replayed =
          Clients.readAll("127.0.0.1:" + (kept.httpPort() + 1), topic, Map.of());
      List<SeenRecord> expected = new ArrayList<>(RECORDS);
      expected.add(next);
      if (isLayoutTwo(release)) {
        assertThat(RawHeaders.of(replayed).get(3)).isEqualTo(BINARY_KEYS);
        expected.set(
            3, seen(7, null, LAST_VALUE, replayed.get(3).headers().toArray(Header[]::new)));
      }
      assertThat(replayed).isEqualTo(expected);
    }
    kept.with(
        table -> {
          assertThat(table.properties())
              .containsEntry("thaw.layout-version", isLayoutTwo(release) ? "2" : "1");
          assertThat(ProgressFormat.read(table.currentSnapshot().summary()).get(0).holes())
              .containsExactly(new Range(2, 4));
          assertThat(Engine.rows(table))
              .map(row -> row.getField("id"))
              .containsExactlyInAnyOrder(1L, null, null, 2L, 3L);
        });
  }

  private void write(Path release) throws IOException {
    TestTopic topic = kafka.create(new NewTopic("orders", 1, (short) 1));
    KeptTable kept = new KeptTable(release, topic);
    send(topic, RECORDS.get(0), RECORDS.get(1));
    kept.archive("");
    topic.append(2).deleteBefore(4);
    send(topic, RECORDS.get(2));
    topic.transaction(false, "aborted");
    if (isLayoutTwo(release)) {
      RawHeaders.send(topic, TIME + 7, LAST_VALUE, BINARY_KEYS);
    } else {
      send(topic, RECORDS.get(3));
    }
    kept.archive("");
  }

  private static boolean isLayoutTwo(Path release) {
    return release.toString().endsWith("layout-2");
  }

  private static void send(TestTopic topic, SeenRecord... records) {
    topic.send(Stream.of(records).map(record -> record.toProducerRecord(topic.name())).toList());
  }

  private static SeenRecord seen(long offset, String key, String value, Header... headers) {
    return new SeenRecord(
        0,
        offset,
        TIME + offset,
        TimestampType.CREATE_TIME,
        key == null ? null : UTF_8.encode(key),
        value == null ? null : UTF_8.encode(value),
        List.of(headers));
  }
}
