package dev.thaw.codec.value;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** The type of a decoded value: an Iceberg type without ids, under the writer's own field names. */
public sealed interface ValueShape {
  /** The shape that needs no column. Parquet cannot store a struct that has no fields. */
  StructOf NOTHING = new StructOf(Map.of());

  Scalar BOOLEAN = new Scalar(Types.BooleanType.get());
  Scalar INT = new Scalar(Types.IntegerType.get());
  Scalar LONG = new Scalar(Types.LongType.get());
  Scalar FLOAT = new Scalar(Types.FloatType.get());
  Scalar DOUBLE = new Scalar(Types.DoubleType.get());
  Scalar DATE = new Scalar(Types.DateType.get());
  Scalar TIME = new Scalar(Types.TimeType.get());
  Scalar TIMESTAMP = new Scalar(Types.TimestampType.withoutZone());
  Scalar TIMESTAMPTZ = new Scalar(Types.TimestampType.withZone());
  Scalar UUID = new Scalar(Types.UUIDType.get());
  Scalar BINARY = new Scalar(Types.BinaryType.get());

  /** A value with no better shape is also a string, which {@link ValueText} makes. */
  Scalar STRING = new Scalar(Types.StringType.get());

  /** The most digits of an Iceberg decimal. */
  int MAX_PRECISION = 38;

  record Scalar(Type.PrimitiveType type) implements ValueShape {}

  /** Its fields are in the writer's order. */
  record StructOf(Map<String, ValueShape> fields) implements ValueShape {}

  record ListOf(ValueShape element) implements ValueShape {}

  record MapOf(Scalar key, ValueShape value) implements ValueShape {}

  /** The shape of {@link LogicalValue} values. The two must be of different types. */
  record LogicalOf(ValueShape meaning, ValueShape written) implements ValueShape {}

  /** A type that the config gives a field. */
  record Declared(Scalar scalar) implements ValueShape {}

  /** A field's values in schemaless JSON. The column's type also depends on the table. */
  record Sample(List<Object> values, int depth) implements ValueShape {}

  static Scalar decimal(int precision, int scale) {
    return precision >= 1 && precision <= MAX_PRECISION && scale >= 0 && scale <= precision
        ? new Scalar(Types.DecimalType.of(precision, scale))
        : STRING;
  }

  static ValueShape listOf(ValueShape element) {
    return element.equals(NOTHING) ? NOTHING : new ListOf(element);
  }

  /** Keys are worth a column even where the values are not. */
  static ValueShape mapOf(Scalar key, ValueShape value) {
    return new MapOf(key, value.equals(NOTHING) ? STRING : value);
  }

  /** Makes a struct from a schema's fields, in their order. */
  static <T> ValueShape structOf(
      Iterable<T> fields, Function<T, String> name, Function<T, ValueShape> shape) {
    Map<String, ValueShape> shapes = new LinkedHashMap<>();
    fields.forEach(field -> shapes.put(name.apply(field), shape.apply(field)));
    return structOf(shapes);
  }

  /** Leaves out the fields that need no column. */
  static ValueShape structOf(Map<String, ValueShape> fields) {
    Map<String, ValueShape> kept = new LinkedHashMap<>(fields);
    kept.values().removeIf(NOTHING::equals);
    return kept.isEmpty() ? NOTHING : new StructOf(kept);
  }
}
