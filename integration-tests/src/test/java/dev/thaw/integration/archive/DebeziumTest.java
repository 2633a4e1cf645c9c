package dev.thaw.integration.archive;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.integration.support.EndToEnd;
import dev.thaw.integration.support.Programs;
import dev.thaw.integration.support.TestThaw;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.Postgres;
import dev.thaw.testkit.TestTopic;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.data.Record;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real Debezium on real PostgreSQL, which also says what each value should be. */
@Tag("external")
class DebeziumTest extends EndToEnd {
  private static final int SNAPSHOT_ROWS = 9;

  /** The last record is an update that has placeholders for its large values. */
  private static final int WHOLE_ROWS = 2 * SNAPSHOT_ROWS + 1;

  private static final Map<String, String> CONNECTORS =
      Map.of(
          "schemas", "",
          "plain", "value.converter.schemas.enable=false",
          "structured", "time.precision.mode=structured",
          "iso", "time.precision.mode=isostring",
          "numeric", "time.precision.mode=connect\nvalue.converter.decimal.format=NUMERIC");

  /** Each column's type, and its format if it needs one. */
  private static final String DECLARED =
      """
      id int, small int, big long, single float, twice double, flag boolean, price decimal(10,2) base64,
      wide decimal(38,10), free string base64, cash decimal(19,2), note string, code string,
      blob binary, ref uuid, doc string, feeling string, host string, path string, span string,
      one_bit boolean, bits string bits(10), pairs string, day date, clock string time-us,
      clock_ms string time-ms, clock_tz string, moment timestamp epoch-us,
      moment_ms timestamp epoch-ms, instant timestamptz, took decimal(21,6) interval
      """;

  private static Postgres postgres;
  private static Debezium debezium;

  @BeforeAll
  static void capture(@TempDir Path folder) throws Exception {
    postgres = new Postgres(folder);
    try (Connection database = postgres.connect();
        Statement statement = database.createStatement()) {
      statement.execute(Files.readString(Path.of(Programs.script("debezium.sql"))));
      try (Debezium worker =
          new Debezium(folder, KafkaCluster.shared(), postgres, "kinds", 1, CONNECTORS)) {
        debezium = worker;
        worker.awaitRecords(SNAPSHOT_ROWS);
        statement.execute("CALL change()");
        worker.awaitRecords(WHOLE_ROWS + 1);
      }
    }
  }

  @AfterAll
  static void stopPostgres() throws Exception {
    postgres.close();
  }

  @Test
  void withSchemasEveryValueIsPostgresOwn() throws Exception {
    List<Record> rows = archive("schemas", "key: json, value: json");
    List<Map<String, Object>> found =
        rows.stream().map(row -> fields(row.getField("after"))).toList();
    for (Map<String, Object> row : found) {
      Map<String, Object> spot = fields(row.remove("spot"));
      row.put("x", spot.get("x"));
      row.put("y", spot.get("y"));
    }

    assertSameAsPostgres(found, query("SELECT * FROM expected").get(0).keySet());
    assertThat(rows.get(0).getField("op")).isEqualTo("r");
    assertThat(rows.get(SNAPSHOT_ROWS).getField("op")).isEqualTo("c");
    assertThat(fields(rows.get(0).getField("kafka_key_decoded"))).containsEntry("id", 1);
    assertThat(idsWithErrors(rows, found)).containsExactly(6, 7, 8, 106, 107, 108, 200);
    assertThat(
            found.get(WHOLE_ROWS).entrySet().stream()
                .filter(it -> it.getValue() != null)
                .map(Map.Entry::getKey))
        .containsExactly("id");
  }

  @Test
  void withoutSchemasEveryDeclaredValueIsToo() throws Exception {
    List<String[]> declared =
        Stream.of(DECLARED.strip().split(",\\s+")).map(it -> it.split(" ")).toList();
    String columns =
        declared.stream()
            .map(
                it ->
                    "%1$s: {from: value.after.%1$s, type: '%2$s'%3$s}"
                        .formatted(it[0], it[1], it.length > 2 ? ", format: " + it[2] : ""))
            .collect(joining(", "));
    List<Record> rows =
        archive("plain", "value: {format: json, other-fields: false}, columns: {" + columns + "}");
    List<Map<String, Object>> found = rows.stream().map(DebeziumTest::fields).toList();

    assertSameAsPostgres(found, declared.stream().map(it -> it[0]).toList());
    assertThat(idsWithErrors(rows, found)).containsExactly(6, 7, 8, 106, 107, 108, 200);
  }

  @Test
  void withoutSchemasOrFormatsAValueIsRightOrReported() throws Exception {
    List<Record> rows =
        archive(
            "plain",
            """
            value: {format: json, other-fields: false}, columns: {\
            id: {from: value.after.id, type: int}, \
            price: {from: value.after.price, type: 'decimal(10,2)'}, \
            moment_ms: {from: value.after.moment_ms, type: timestamp}}\
            """);

    for (Map<String, Object> expected : query("SELECT id, price, moment_ms FROM expected")) {
      Record row =
          rows.stream()
              .filter(it -> it.getField("id").equals(expected.get("id")))
              .findFirst()
              .orElseThrow();
      expected.forEach(
          (name, value) -> {
            if (row.getField(name) != null || value == null) {
              assertThat(row.getField(name)).isEqualTo(value);
            } else {
              assertThat((String) row.getField("kafka_error"))
                  .containsPattern(name + ": [^;]*`format`");
            }
          });
    }
    assertThat(rows.get(0).getField("kafka_error")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "structured, id day moment moment_ms instant",
    "iso, id day moment moment_ms instant",
    "numeric, id price wide huge cash prices day days clock_ms"
  })
  void otherModesGiveTheSameValues(String connector, String columns) throws Exception {
    assertSameAsPostgres(
        archive(connector, "value: json").stream()
            .map(row -> fields(row.getField("after")))
            .toList(),
        List.of(columns.split(" ")));
  }

  private List<Record> archive(String connector, String settings) throws IOException {
    TestTopic topic = debezium.topic(connector);
    return thaw.topic(topic, TestThaw.KEEP + ", " + settings).archive().rows(topic);
  }

  private static void assertSameAsPostgres(
      List<Map<String, Object>> found, Collection<String> columns) throws SQLException {
    List<Map<String, Object>> expected = query("SELECT * FROM expected ORDER BY id");
    assertThat(expected).hasSize(WHOLE_ROWS);
    for (int i = 0; i < WHOLE_ROWS; i++) {
      for (String column : columns) {
        assertThat(comparable(found.get(i).get(column)))
            .as("%s of row %s", column, expected.get(i).get("id"))
            .isEqualTo(comparable(expected.get(i).get(column)));
      }
    }
  }

  private static List<Object> idsWithErrors(List<Record> rows, List<Map<String, Object>> found) {
    return IntStream.range(0, rows.size())
        .filter(i -> rows.get(i).getField("kafka_error") != null)
        .mapToObj(i -> found.get(i).get("id"))
        .toList();
  }

  private static List<Map<String, Object>> query(String sql) throws SQLException {
    List<Map<String, Object>> rows = new ArrayList<>();
    try (Connection database = postgres.connect();
        Statement statement = database.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      while (result.next()) {
        Map<String, Object> row = new LinkedHashMap<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.put(result.getMetaData().getColumnName(i), value(result, i));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  private static Object value(ResultSet result, int column) throws SQLException {
    if (result.getObject(column) instanceof Array array) {
      List<Object> elements = new ArrayList<>();
      try (ResultSet rows = array.getResultSet()) {
        while (rows.next()) {
          elements.add(value(rows, 2));
        }
      }
      return elements;
    }
    return switch (result.getMetaData().getColumnTypeName(column)) {
      case "date" -> result.getObject(column, LocalDate.class);
      case "timestamp" -> result.getObject(column, LocalDateTime.class);
      case "timestamptz" -> result.getObject(column, OffsetDateTime.class);
      default -> result.getObject(column);
    };
  }

  private static Object comparable(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal.stripTrailingZeros();
    }
    return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }

  private static Map<String, Object> fields(Object struct) {
    Map<String, Object> fields = new HashMap<>();
    if (struct instanceof Record record) {
      record
          .struct()
          .fields()
          .forEach(field -> fields.put(field.name(), record.getField(field.name())));
    }
    return fields;
  }
}
