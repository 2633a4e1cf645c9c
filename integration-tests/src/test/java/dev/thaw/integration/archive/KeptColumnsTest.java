package dev.thaw.integration.archive;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.Engine;
import dev.thaw.integration.support.KeptTable;
import dev.thaw.integration.support.SqlFixture;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The tables in {@code src/test/kept-columns} have the same records, and their number fields in
 * more than one column: split by release 0.1.0, or waiting to be filled. Those folders never
 * change. To add one, run this test with {@code -Dthaw.keep=NAME}.
 */
class KeptColumnsTest {
  private static final Path KEPT = Path.of("src/test/kept-columns");

  private final KafkaCluster kafka = KafkaCluster.shared();
  @TempDir Path folder;

  @BeforeAll
  static void write() throws IOException {
    String name = System.getProperty("thaw.keep");
    if (name != null) {
      TestTopic topic = KafkaCluster.shared().create(new NewTopic("orders", 1, (short) 1));
      KeptTable kept = new KeptTable(Files.createDirectories(KEPT.resolve(name)), topic);
      SqlFixture.send(
          topic,
          "{'price':10,'ship':{'costs':[1]},'size':1,'seen':'2026-12-30T10:30:00Z','stock':{'sku0':0}}",
          "{'size':'large'}");
      kept.archive("");
      SqlFixture.send(topic, "{'price':10.5,'ship':{'costs':[2.5]},'size':1.5}");
      kept.archive("pause: [maintenance]");
    }
  }

  @Test
  void columnsThatTheReleaseSplitAreHealedAndTheRestStay() throws IOException {
    TestTopic topic = kafka.newTopic("kept", 1).skip(3);
    KeptTable kept = new KeptTable(folder, topic).copiedFrom(KEPT.resolve("0.1.0"));
    kept.with(
        table ->
            assertThat(Engine.select(table, "price", "price_double", "size"))
                .containsExactly("10 null 1", "null 10.5 null", "null null null"));

    kept.archive("");
    kept.with(
        table ->
            assertThat(Engine.select(table, "price", "ship.costs", "size"))
                .containsExactly("10.0 [1.0] 1.0", "10.5 [2.5] 1.5", "null null null"));
    SqlFixture.send(
        topic,
        "{'price':11,'seen':'2026-12-31T10:30:00Z','stock':{'sku0':7}}",
        IntStream.range(1, 302)
            .mapToObj(i -> "'sku" + i + "':1")
            .collect(joining(",", "{'price':0.5,'stock':{", "}}")));
    kept.archive("");

    kept.with(
        table -> {
          assertThat(
                  Engine.select(
                      table,
                      "kafka_offset",
                      "price",
                      "price_long",
                      "price_double",
                      "seen",
                      "stock.sku0",
                      "kafka_error"))
              .containsExactly(
                  "0 10.0 10 null 2026-12-30T10:30:00Z 0 null",
                  "1 null null null null null null",
                  "2 10.5 null 10.5 null null null",
                  "3 11.0 11 null 2026-12-31T10:30:00Z 7 null",
                  "4 0.5 null 0.5 null null null");
          assertThat(Engine.select(table, "stock_map"))
              .anyMatch(entries -> entries.contains("sku301=1"));
          assertThat(table.schema().findType("seen")).isEqualTo(Types.StringType.get());
          assertThat(table.properties()).containsEntry("thaw.layout-version", "1");
        });
  }

  @Test
  void columnsThatWereWaitingAreFilled() throws IOException {
    KeptTable kept =
        new KeptTable(folder, kafka.newTopic("kept", 1).skip(3))
            .copiedFrom(KEPT.resolve("column-changes"));
    kept.with(table -> assertThat(table.schema().findField("price")).isNull());

    kept.archive("");

    kept.with(
        table -> {
          assertThat(Engine.select(table, "price", "ship.costs", "size"))
              .containsExactly("10.0 [1.0] 1.0", "10.5 [2.5] 1.5", "null null null");
          assertThat(table.schema().findField("price_long")).isNull();
        });
  }
}
