package dev.thaw.integration.replay;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.server.ProxyServer;
import dev.thaw.integration.orders.OrderFormat;
import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.KeptFolders;
import dev.thaw.integration.support.KeptTable;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.integration.support.TestRegistry;
import dev.thaw.testkit.Clients;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.SeenRecord;
import dev.thaw.testkit.StoreMode;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.data.Record;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each table in {@code src/test/kept-forms} stores its values once, and must replay for ever as its
 * {@code records.txt} says. Those folders never change. To add one, run this test with {@code
 * -Dthaw.keep=NAME}.
 */
class KeptFormsTest {
  private static final Path KEPT = Path.of("src/test/kept-forms");
  private static final String RECORDS = "records.txt";
  private static final String ONCE = "store: columns";

  /** Spellings that the orders lack. Quotes are written as apostrophes. */
  private static final String[] ODD_JSON = {
    "{'id': 1, 'ratio': 1e-07, 'name': '\\u00e9\\ud83e\\uddca', 'items': [{'sizes': [1, 2]}]}",
    "{'ratio':1.50,'name':'\\u003cb\\u003e \\/','at':'2026-01-01 10:30:00.120+0100'}\n",
    " {\t'ratio' : 1E+2 ,\r\n'at' : '2026-01-01T10:30:00.123456789Z', 'ship' : { } } ",
    "{'ratio':3,'qty':'7','name':12,'stock':{'1':null},'items':[null,{}]}",
    "{}",
    "{'id':1,'id':2}"
  };

  @TempDir Path folder;

  static Stream<Path> tables() throws IOException {
    return KeptFolders.in(KEPT, KeptFormsTest::write);
  }

  @ParameterizedTest
  @MethodSource("tables")
  void bothReadersReplayItAndItTakesNewRecords(Path source) throws IOException {
    List<String> expected = new ArrayList<>(Files.readAllLines(source.resolve(RECORDS)));
    TestTopic topic = KafkaCluster.shared().newTopic("kept", 1).skip(expected.size());
    KeptTable kept = new KeptTable(folder, topic).copiedFrom(source);
    kept.with(
        table -> {
          // Release 0.1.0 would serve most of these rows as tombstones if it took the table.
          assertThat(table.properties()).containsEntry("thaw.layout-version", "3");
          List<Record> rows = Engine.rows(table);
          assertThat(rows)
              .filteredOn(StoreMode::isStoredOnce)
              .hasSizeGreaterThan(rows.size() * 4 / 5);
          assertThat(rows).anyMatch(row -> row.getField("kafka_value") != null);
        });

    expected.addAll(lines(SqlFixture.send(topic, "{'id':3, 'new':[1.5]}").read()));
    kept.archive(ONCE);
    assertThat(topic.read()).isEmpty();
    assertThat(replay(kept)).containsExactlyElementsOf(expected);

    // Only the generic reader takes a file with an equality delete.
    kept.with(
        table -> {
          LakeTable lake = new LakeTable(table);
          lake.files().forEach(lake::deleteNoKey);
        });
    assertThat(replay(kept)).containsExactlyElementsOf(expected);
  }

  private static List<String> replay(KeptTable kept) throws IOException {
    try (ProxyServer server = ProxyServer.start(kept.config(ONCE), false)) {
      return lines(Clients.readAll("127.0.0.1:" + (kept.httpPort() + 1), kept.topic(), Map.of()));
    }
  }

  /** The topic changes its format three times, so that one table has every kind of form. */
  private static void write(Path target) throws IOException {
    TestTopic topic = KafkaCluster.shared().create(new NewTopic("orders", 1, (short) 1));
    KeptTable kept = new KeptTable(target, topic);
    List<SeenRecord> sent = new ArrayList<>();
    try (TestRegistry registry = new TestRegistry(OrderFormat.SCHEMAS)) {
      for (OrderFormat format : OrderFormat.values()) {
        format.send(topic, 580, 610);
        if (format == OrderFormat.JSON) {
          SqlFixture.send(topic, ODD_JSON);
        }
        sent.addAll(topic.read());
        kept.reading(format.setting, registry.config()).archive(ONCE);
      }
    }
    sent.addAll(SqlFixture.send(topic, "plain text", "").read());
    kept.reading("string", "").archive(ONCE);
    Files.write(target.resolve(RECORDS), lines(sent));
    // Nothing reads the table's history, which would be most of the folder.
    kept.with(
        table -> {
          new LakeTable(table).expire();
          Engine.metadata(table)
              .previousFiles()
              .forEach(earlier -> table.io().deleteFile(earlier.file()));
        });
    Files.delete(kept.config("").file());
  }

  private static List<String> lines(List<SeenRecord> records) {
    return records.stream()
        .map(
            record ->
                "%d\t%d\t%s\t%s\t%s"
                    .formatted(
                        record.offset(),
                        record.timestamp(),
                        text(Utils.toNullableArray(record.key())),
                        record.headers().stream()
                            .map(header -> header.key() + "=" + text(header.value()))
                            .toList(),
                        text(Utils.toNullableArray(record.value()))))
        .toList();
  }

  /** Printable ASCII stands for itself, and any other byte is {@code %} and two hex digits. */
  private static String text(byte[] bytes) {
    return bytes == null
        ? "null"
        : IntStream.range(0, bytes.length)
            .map(i -> bytes[i] & 0xff)
            .mapToObj(
                b -> b < ' ' || b > '~' || b == '%' ? "%%%02x".formatted(b) : Character.toString(b))
            .collect(joining("", "<", ">"));
  }
}
