package dev.thaw.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.codec.encode.EncoderSettings;
import dev.thaw.codec.format.PayloadFormat;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.types.Types.StructType;

/** Short ways to write the types, rows and settings that records are rebuilt from. */
final class Rebuilding {
  static final String SUBJECT = "orders-value";

  static final StructType POINT = struct("x", "int");
  static final StructType EVERY_TYPE =
      struct(
          "flag",
          "boolean",
          "small",
          "int",
          "big",
          "long",
          "ratio",
          "float",
          "score",
          "double",
          "price",
          "decimal(9,2)",
          "name",
          "string",
          "blob",
          "binary",
          "pair",
          "fixed[2]",
          "id",
          "uuid",
          "day",
          "date",
          "clock",
          "time",
          "at",
          "timestamptz",
          "wall",
          "timestamp",
          "fine",
          "timestamptz_ns",
          "point",
          POINT,
          "tags",
          list("string"),
          "counts",
          map("int", "long"));

  private Rebuilding() {}

  static Record everyValue() {
    return row(
        EVERY_TYPE,
        true,
        -1,
        1L << 40,
        0.1f,
        Double.valueOf("2e23"),
        new BigDecimal("12.50"),
        "Zoë \"😀\"",
        ByteBuffer.wrap(new byte[] {9, 1, 2, 3}).position(1),
        new byte[] {4, 5},
        UUID.fromString("123e4567-e89b-12d3-a456-426614174000"),
        LocalDate.parse("2024-02-29"),
        LocalTime.parse("13:45"),
        OffsetDateTime.parse("2024-02-29T14:00+01:00"),
        LocalDateTime.parse("1969-12-31T23:59:59.000001"),
        OffsetDateTime.parse("2024-02-29T13:00:00.000000001Z"),
        row(POINT, 7),
        List.of("a", "b"),
        ordered(2, 20L, 1, 10L));
  }

  static EncoderSettings settings(PayloadFormat format) {
    return new EncoderSettings(format, SUBJECT, OptionalInt.empty(), Optional.empty(), true);
  }

  /** A record's typed columns, as the archiver would write them. */
  static Record decode(PayloadFormat format, SchemaRegistry registry, byte[] value) {
    return decode(new TestTable().feed(ColumnSettings.ofValue(format), registry), value);
  }

  static Record decode(TestTable.Feed feed, byte[] value) {
    TypedRow typed = feed.columns.decode(TestTable.withValue(value));
    assertThat(typed.values().getField("kafka_error")).isNull();
    Record row =
        GenericRecord.create(
            StructType.of(
                typed.schema().columns().stream()
                    .filter(column -> !column.name().equals("kafka_error"))
                    .toList()));
    row.struct()
        .fields()
        .forEach(it -> row.setField(it.name(), typed.values().getField(it.name())));
    return row;
  }

  /** Names and types in turn. A primitive type may be its name. */
  static StructType struct(Object... namesAndTypes) {
    List<NestedField> fields = new ArrayList<>();
    for (int i = 0; i < namesAndTypes.length; i += 2) {
      fields.add(
          NestedField.optional(i / 2 + 1, (String) namesAndTypes[i], type(namesAndTypes[i + 1])));
    }
    return StructType.of(fields);
  }

  static Type list(Object element) {
    return Types.ListType.ofOptional(100, type(element));
  }

  static Type map(Object key, Object value) {
    return Types.MapType.ofOptional(101, 102, type(key), type(value));
  }

  static Type type(Object type) {
    return type instanceof String name ? Types.fromTypeName(name) : (Type) type;
  }

  /** The fields after these values are null. */
  static Record row(StructType type, Object... values) {
    Record row = GenericRecord.create(type);
    for (int i = 0; i < values.length; i++) {
      row.set(i, values[i]);
    }
    return row;
  }

  static Map<Object, Object> ordered(Object... keysAndValues) {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      map.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return map;
  }
}
