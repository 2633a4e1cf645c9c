package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static dev.thaw.codec.Bytes.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** History outlives registries. */
class KeptSchemasTest {
  private static final ColumnSettings AVRO = ColumnSettings.ofValue(PayloadFormat.AVRO);
  private static final Instant JANUARY = Instant.parse("2024-01-15T00:00:00Z");
  private static final byte[] SEVEN = avro("'int'", "7");

  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  private final TestTable table = new TestTable();

  KeptSchemasTest() throws IOException {}

  @Test
  void aSchemaAndItsReferencesOutliveTheRegistry() {
    registry.registerReference("Inner", "AVRO", record("Inner", "n:'int'"));
    byte[] value = framed(registry.register("AVRO", record("R", "inner:'Inner'"), "Inner"), SEVEN);
    table.feed(AVRO, registry.client()).add(value);

    registry.forgetAll();
    table.feed(AVRO, registry.client()).add(value);
    registry.handler = exchange -> FakeRegistry.reply(exchange, 503, "down");
    table.feed(AVRO, registry.client()).add(value);
    table.feed(AVRO, TestTable.NO_REGISTRY).retype(value, JANUARY);

    assertThat(table.printedRows()).hasSize(4).containsOnly("{inner={n=7}}");
  }

  @Test
  void oldRowsKeepTheirSchemaWhenANewRegistryReusesItsId() {
    byte[] value = framed(registry.register("AVRO", record("R", "old:'int'")), SEVEN);
    table.feed(AVRO, registry.client()).retype(value, JANUARY);
    registry.forgetAll();
    registry.register("AVRO", record("R", "new:'int'"));

    table.feed(AVRO, registry.client()).retype(value, JANUARY);
    table.feed(AVRO, registry.client()).add(value);
    Instant afterwards = Instant.now();
    await().until(() -> Instant.now().isAfter(afterwards.plusMillis(2)));
    TestTable.Feed retype = table.feed(AVRO, TestTable.NO_REGISTRY);
    retype.retype(value, afterwards);
    retype.retype(value, JANUARY.plusSeconds(1));

    assertThat(table.printedRows())
        .containsExactly("{old=7}", "{old=7}", "{new=7}", "{new=7}", "{old=7}");
  }

  @Test
  void oldRowsKeepTheirSchemaWhenTheFileChanges() {
    table.feed(file(record("R", "old:'int'"))).retype(SEVEN, JANUARY);
    TestTable.Feed feed = table.feed(file(record("R", "a:'int'", "b:'int'")));

    feed.retype(new byte[] {2, 4}, JANUARY.plusSeconds(1));
    feed.retype(SEVEN, JANUARY.plusSeconds(2));
    feed.add(new byte[] {2, 4});

    assertThat(table.printedRows())
        .containsExactly("{old=7}", "{a=1, b=2}", "{old=7}", "{a=1, b=2}");
  }

  @Test
  void whatIsKeptIsBoundedAndTheRestIsStillDecoded() {
    TestTable.Feed feed = table.feed(AVRO, registry.client());
    for (int i = 0; i < 3; i++) {
      feed.add(
          framed(
              registry.register("AVRO", "{'type':'int','doc':'%s'}".formatted("x".repeat(900_000))),
              SEVEN));
    }

    assertThat(table.load().properties().keySet())
        .filteredOn(key -> key.startsWith("thaw.writer-schema."))
        .hasSize(2)
        .allMatch(key -> key.matches("thaw\\.writer-schema\\.[12]\\.\\p{XDigit}{16}"));
    assertThat(table.printedRows()).hasSize(3).containsOnly("{kafka_value_decoded=7}");
  }

  private static ColumnSettings file(String schema) {
    return new ColumnSettings(
        PayloadSettings.of(PayloadFormat.BYTES),
        new PayloadSettings(
            PayloadFormat.AVRO, Optional.of(schema.replace('\'', '"')), Optional.empty()),
        List.of());
  }
}
