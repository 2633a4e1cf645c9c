package dev.thaw.sqlshell;

import static java.util.stream.Collectors.joining;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * DuckDB's types for Iceberg's, and the SQL that restores one after it came as {@link TextForm}.
 */
final class SqlTypes {
  private SqlTypes() {}

  /** Returns DuckDB's name for a type that is not nested. */
  static String name(Type type) {
    return switch (type.typeId()) {
      case BOOLEAN, INTEGER, FLOAT, DOUBLE, DECIMAL, DATE, TIME, UUID ->
          type.toString().toUpperCase(Locale.ROOT);
      case LONG -> "BIGINT";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC() ? "TIMESTAMPTZ" : "TIMESTAMP";
      case TIMESTAMP_NANO ->
          ((Types.TimestampNanoType) type).shouldAdjustToUTC() ? "TIMESTAMPTZ" : "TIMESTAMP_NS";
      case BINARY, FIXED, GEOMETRY, GEOGRAPHY -> "BLOB";
      case VARIANT -> "JSON";
      default -> "VARCHAR";
    };
  }

  /** Returns the type that {@link #restore} gives. */
  static String full(Type type) {
    return switch (type.typeId()) {
      case LIST -> full(type.asListType().elementType()) + "[]";
      case MAP ->
          "MAP(%s, %s)"
              .formatted(full(type.asMapType().keyType()), full(type.asMapType().valueType()));
      case STRUCT -> {
        StringJoiner fields = new StringJoiner(", ", "STRUCT(", ")").setEmptyValue("VARCHAR");
        byIdentifier(type.asStructType())
            .forEach((name, field) -> fields.add(name + " " + full(field.type())));
        yield fields.toString();
      }
      default -> name(type);
    };
  }

  static String restore(Type type, String column) {
    return typed(type, type.isNestedType() ? column + "::JSON::" + shape(type) : column);
  }

  /** Every leaf is text, since a cast from JSON would spoil bytes and the keys of maps. */
  private static String shape(Type type) {
    return switch (type.typeId()) {
      case LIST -> shape(type.asListType().elementType()) + "[]";
      case MAP ->
          "STRUCT(k %s, v %s)[]"
              .formatted(shape(type.asMapType().keyType()), shape(type.asMapType().valueType()));
      case STRUCT ->
          type.asStructType().fields().isEmpty()
              ? "VARCHAR"
              : type.asStructType().fields().stream()
                  .map(field -> "f" + field.fieldId() + " " + shape(field.type()))
                  .collect(joining(", ", "STRUCT(", ")"));
      default -> "VARCHAR";
    };
  }

  private static String typed(Type type, String value) {
    return switch (type.typeId()) {
      case LIST -> {
        String element = "e" + type.asListType().elementId();
        yield "list_transform(%s, lambda %s: %s)"
            .formatted(value, element, typed(type.asListType().elementType(), element));
      }
      case MAP -> {
        String entry = "e" + type.asMapType().keyId();
        yield "map_from_entries(list_transform(%s, lambda %s: (%s, %s)))"
            .formatted(
                value,
                entry,
                typed(type.asMapType().keyType(), entry + "['k']"),
                typed(type.asMapType().valueType(), entry + "['v']"));
      }
      case STRUCT -> struct(type.asStructType(), value);
      default ->
          name(type).equals("BLOB")
              ? "from_base64(" + value + ")"
              : "CAST(" + value + " AS " + name(type) + ")";
    };
  }

  /** DuckDB has no empty struct, so that stays text. */
  private static String struct(Types.StructType struct, String value) {
    StringJoiner packed = new StringJoiner(", ", "struct_pack(", ")").setEmptyValue(value);
    byIdentifier(struct)
        .forEach(
            (name, field) ->
                packed.add(
                    name
                        + " := "
                        + typed(field.type(), "(" + value + ")['f" + field.fieldId() + "']")));
    return "CASE WHEN " + value + " IS NOT NULL THEN " + packed + " END";
  }

  /** DuckDB has no struct whose names differ only in case. */
  private static Map<String, Types.NestedField> byIdentifier(Types.StructType struct) {
    Map<String, Types.NestedField> fields = new LinkedHashMap<>();
    Set<String> taken = new HashSet<>();
    for (Types.NestedField field : struct.fields()) {
      String name = field.name();
      while (!taken.add(name.toLowerCase(Locale.ROOT))) {
        name += "_1";
      }
      fields.put(DuckDbEngine.identifier(name), field);
    }
    return fields;
  }
}
