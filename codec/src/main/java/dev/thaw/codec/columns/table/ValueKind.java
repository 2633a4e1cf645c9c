package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeText;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** The kinds of JSON values. A field has one column for each kind of value that it has had. */
enum ValueKind {
  NUMBER,
  TIME,
  TEXT,
  BOOLEAN,
  OBJECT,
  LIST,
  OTHER;

  static ValueKind ofValue(Object value) {
    if (value instanceof DeclaredValue declared) {
      return ofColumn(declared.type().type());
    } else if (value instanceof String text) {
      return TimeText.parse(text) == null ? TEXT : TIME;
    } else if (value instanceof Number || value instanceof JsonNumber) {
      return NUMBER;
    } else if (value instanceof Boolean) {
      return BOOLEAN;
    } else if (value instanceof StructValue || value instanceof Map) {
      return OBJECT;
    }
    return value instanceof List ? LIST : OTHER;
  }

  static ValueKind ofColumn(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> NUMBER;
      case DATE, TIMESTAMP -> TIME;
      case STRING -> TEXT;
      case BOOLEAN -> BOOLEAN;
      case STRUCT, MAP -> OBJECT;
      case LIST -> LIST;
      default -> OTHER;
    };
  }

  /** Counts the different kinds among the values and the columns together. */
  static long count(List<Object> values, Collection<Type> columns) {
    return Stream.concat(
            values.stream().map(ValueKind::ofValue), columns.stream().map(ValueKind::ofColumn))
        .distinct()
        .count();
  }

  /** Whether the value holds nothing but nulls, which say nothing about a column's type. */
  static boolean isBlank(@Nullable Object value) {
    if (value instanceof StructValue struct) {
      return IntStream.range(0, struct.size()).allMatch(i -> isBlank(struct.value(i)));
    } else if (value instanceof List<?> list) {
      return list.stream().allMatch(ValueKind::isBlank);
    } else if (value instanceof LogicalValue logical) {
      return isBlank(logical.meaning());
    }
    return value == null || (value instanceof Map<?, ?> map && map.isEmpty());
  }
}
