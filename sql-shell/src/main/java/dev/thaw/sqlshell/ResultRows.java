package dev.thaw.sqlshell;

import static java.time.ZoneOffset.UTC;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;
import static java.time.format.DateTimeFormatter.ISO_OFFSET_DATE_TIME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.duckdb.DuckDBStruct;
import org.jspecify.annotations.Nullable;

/** A query's rows as JSON values, from which both formats are printed. */
final class ResultRows {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  record Column(String name, String type) {}

  private final ResultSet rows;
  private final List<Column> columns = new ArrayList<>();
  private long left;

  /** The rows are closed with their engine. */
  ResultRows(List<String> names, ResultSet rows, long count) throws SQLException {
    this.rows = rows;
    this.left = count;
    ResultSetMetaData meta = rows.getMetaData();
    for (int i = 1; i <= meta.getColumnCount(); i++) {
      columns.add(new Column(names.get(i - 1), meta.getColumnTypeName(i)));
    }
  }

  /** Returns a string without its quotes, and any other value as JSON. */
  static String text(JsonNode value) {
    return value.isTextual() ? value.asText() : value.toString();
  }

  List<Column> columns() {
    return columns;
  }

  /** Returns how many rows are yet to be taken. */
  long left() {
    return left;
  }

  /** Returns null after the last row. */
  @Nullable ArrayNode next(Function<byte[], String> binary) throws SQLException {
    if (left == 0) {
      return null;
    }
    if (!rows.next()) {
      throw new QueryException("the result was cut short by " + left + " rows");
    }
    left--;
    ArrayNode row = JSON.arrayNode(columns.size());
    for (int i = 1; i <= columns.size(); i++) {
      row.add(value(rows.getObject(i), binary));
    }
    return row;
  }

  private static JsonNode value(@Nullable Object value, Function<byte[], String> binary)
      throws SQLException {
    if (value == null) {
      return JSON.nullNode();
    }
    if (value instanceof Blob blob) {
      int length = (int) blob.length();
      return JSON.textNode(binary.apply(length == 0 ? new byte[0] : blob.getBytes(1, length)));
    }
    if (value instanceof Array list) {
      ArrayNode array = JSON.arrayNode();
      for (Object element : (Object[]) list.getArray()) {
        array.add(value(element, binary));
      }
      return array;
    }
    if (value instanceof DuckDBStruct struct) {
      return value(struct.getMap(), binary);
    }
    if (value instanceof Map<?, ?> map) {
      ObjectNode object = JSON.objectNode();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        object.set(text(value(entry.getKey(), binary)), value(entry.getValue(), binary));
      }
      return object;
    }
    return scalar(value);
  }

  private static JsonNode scalar(Object value) {
    if (value instanceof Boolean truth) {
      return JSON.booleanNode(truth);
    }
    if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return JSON.rawValueNode(
          new RawValue(
              number instanceof BigDecimal decimal ? decimal.toPlainString() : number.toString()));
    }
    if (value instanceof OffsetDateTime time) {
      return JSON.textNode(ISO_OFFSET_DATE_TIME.format(time.withOffsetSameInstant(UTC)));
    }
    if (value instanceof Timestamp time) {
      return JSON.textNode(ISO_LOCAL_DATE_TIME.format(time.toLocalDateTime()));
    }
    return JSON.textNode(
        value instanceof LocalTime time ? ISO_LOCAL_TIME.format(time) : value.toString());
  }
}
