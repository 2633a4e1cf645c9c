package dev.thaw.codec;

import static dev.thaw.codec.Bytes.avro;
import static dev.thaw.codec.Bytes.framed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Another implementation of Iceberg and of Parquet reads what the columns hold. */
@Tag("external")
class PyIcebergTest {
  @TempDir Path folder;
  @AutoClose private final FakeRegistry registry = new FakeRegistry();
  @AutoClose private final JdbcCatalog catalog = new JdbcCatalog();
  private TestTable table;

  PyIcebergTest() throws IOException {}

  @BeforeEach
  void createTable() {
    catalog.initialize(
        "thaw",
        Map.of(
            "uri",
            "jdbc:sqlite:" + folder.resolve("catalog.db"),
            "warehouse",
            folder.toUri().toString()));
    table = new TestTable(catalog);
  }

  @Test
  void everyAvroType() throws Exception {
    feed(PayloadFormat.AVRO)
        .add(
            framed(
                registry.register("AVRO", Samples.AVRO), avro(Samples.AVRO, Samples.AVRO_VALUE)));

    assertThat(read())
        .containsExactly(
            "{flag: true, small: -1, big: 9007199254740993, single: 1.5, wide: 2.25, text: é😀,"
                + " blob: b'ab', hash: b'cd', color: GREEN, price: 12.34, id:"
                + " 123e4567-e89b-12d3-a456-426614174000, day: 2024-02-29, clock: 01:02:03.004000,"
                + " at: 2024-02-29 12:34:56.123456+00:00, wall: 2024-02-29 12:34:56.123000, either:"
                + " {long: null, Card: {last4: 4242}}, items: [{sku: a, counts: [1, null]}], tags:"
                + " [[x, 1]]}");
  }

  @Test
  void everyProtobufType() throws Exception {
    feed(PayloadFormat.PROTOBUF).add(Samples.order(registry.register("PROTOBUF", Samples.PROTO)));

    assertThat(read())
        .containsExactly(
            "{small: -5, unsigned: 4294967295, huge: 18446744073709551615, text: é, blob: b'x01',"
                + " color: GREEN, counts: [1, -2, 3], items: [[4, {weight: 1.5}]], flag: false, at:"
                + " 2024-02-29 12:34:56.123456+00:00, took: -1.000000005, wrapped: 0, extra: {a:b},"
                + " day: 2024-02-29, clock: 13:00:00.000000, price: 12.34, cash: 2.5}");
  }

  @Test
  void rowsFromBeforeAndAfterEachChange() throws Exception {
    mapped("n", "int").json("{'n':1,'user':{'a.b':1}}");
    mapped("n", "long").json("{'n':2,'user':{'größe':'x'}}", "not JSON");
    mapped("n", "time").json("{'n':'10:15','user':5}");
    table.giveNames();

    assertThat(read())
        .containsExactly(
            "{n_long: 1, user: {a_b: 1, größe: null}}",
            "{n_long: 2, user: {a_b: null, größe: x}}",
            "{kafka_error: value: not valid JSON}",
            "{n: 10:15:00, user_long: 5}");
  }

  private TestTable.Feed feed(PayloadFormat format) {
    return table.feed(ColumnSettings.ofValue(format), registry.client());
  }

  private TestTable.Feed mapped(String name, String type) {
    return table.feed(
        new ColumnSettings(
            PayloadSettings.of(PayloadFormat.BYTES),
            new PayloadSettings(PayloadFormat.JSON, Optional.empty(), Optional.of(true)),
            List.of(MappingTest.column(name, "value." + name, type))));
  }

  /** Each row as JSON, without its quotes and backslashes. */
  private List<String> read() throws Exception {
    table.commit();
    Path script = Path.of(getClass().getResource("read_table.py").toURI());
    try (ChildProcess python =
        new ChildProcess(
            List.of(
                InstalledTools.at("THAW_TEST_PYTHON").toString(),
                script.toString(),
                folder.resolve("catalog.db").toString()))) {
      assertThat(python.exitCode()).as(python.stderr()).isZero();
      return python.stdout().replace("\"", "").replace("\\", "").lines().toList();
    }
  }
}
