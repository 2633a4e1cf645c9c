package dev.thaw.storage.table.diff;

import dev.thaw.storage.table.digest.Digest;
import dev.thaw.storage.table.digest.Digester;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/**
 * Digests the values of a generic row. The digest stays the same when the row is rewritten in any
 * file format, when a null field is added, when a type is promoted, and when fields or a map's
 * entries change their order. Digests are stored, so what goes into them must never change. For one
 * thread.
 */
public final class RowDigester {
  /** Adds a value that is not null. */
  private interface ValueWriter extends BiConsumer<Object, Digester> {}

  private record Field(String label, int position, ValueWriter writer) {}

  private final Function<Types.NestedField, String> labels;
  private final Digester digester = new Digester();
  private final ValueWriter rows;

  private RowDigester(Schema projection, Function<Types.NestedField, String> labels) {
    this.labels = labels;
    this.rows = struct(projection.asStruct());
  }

  /** Renaming a field leaves the digest as it is. */
  public static RowDigester byFieldId(Schema projection) {
    return new RowDigester(projection, field -> String.valueOf(field.fieldId()));
  }

  /** Digests the row as its readers see it, so renaming a field that has a value changes it. */
  public static RowDigester byFieldName(Schema projection) {
    return new RowDigester(projection, Types.NestedField::name);
  }

  /** Ignores any fields that the row has after the projection's. */
  public Digest of(Record row) {
    rows.accept(row, digester);
    return digester.finish();
  }

  private ValueWriter writer(Type type) {
    return switch (type.typeId()) {
      case STRUCT -> struct(type.asStructType());
      case LIST -> list(writer(type.asListType().elementType()));
      case MAP -> map(writer(type.asMapType().keyType()), writer(type.asMapType().valueType()));
      case VARIANT -> (value, out) -> addVariant(((Variant) value).value(), out);
      default -> RowDigester::addPrimitive;
    };
  }

  private ValueWriter struct(Types.StructType type) {
    List<Types.NestedField> all = type.fields();
    List<Field> fields =
        IntStream.range(0, all.size())
            .mapToObj(i -> new Field(labels.apply(all.get(i)), i, writer(all.get(i).type())))
            .sorted(Comparator.comparing(Field::label))
            .toList();
    return (struct, out) -> {
      for (Field field : fields) {
        Object value = ((Record) struct).get(field.position);
        if (value != null) {
          field.writer.accept(value, out.add(field.label));
        }
      }
      // No label has this length.
      out.add(-1);
    };
  }

  private static ValueWriter list(ValueWriter elements) {
    return (value, out) -> {
      List<?> list = (List<?>) value;
      out.add(list.size());
      list.forEach(element -> addOptional(elements, element, out));
    };
  }

  private static ValueWriter map(ValueWriter keys, ValueWriter values) {
    Digester entries = new Digester();
    return (value, out) -> {
      Map<?, ?> map = (Map<?, ?>) value;
      out.add(map.size());
      map.entrySet().stream()
          .map(
              entry -> {
                addOptional(keys, entry.getKey(), entries);
                addOptional(values, entry.getValue(), entries);
                return entries.finish();
              })
          .sorted(Comparator.comparingLong(Digest::high).thenComparingLong(Digest::low))
          .forEachOrdered(entry -> out.add(entry.high()).add(entry.low()));
    };
  }

  private static void addOptional(ValueWriter writer, @Nullable Object value, Digester out) {
    out.add(value == null ? 0 : 1);
    if (value != null) {
      writer.accept(value, out);
    }
  }

  /** An engine may shred a variant, or order its names anew, so its bytes would not do. */
  private static void addVariant(VariantValue value, Digester out) {
    out.add(value.type().name());
    if (value.type() == PhysicalType.OBJECT) {
      out.add(value.asObject().numFields());
      StreamSupport.stream(value.asObject().fieldNames().spliterator(), false)
          .sorted()
          .forEachOrdered(name -> addVariant(value.asObject().get(name), out.add(name)));
    } else if (value.type() == PhysicalType.ARRAY) {
      out.add(value.asArray().numElements());
      for (int i = 0; i < value.asArray().numElements(); i++) {
        addVariant(value.asArray().get(i), out);
      }
    } else {
      addOptional(RowDigester::addPrimitive, value.asPrimitive().get(), out);
    }
  }

  private static void addPrimitive(Object value, Digester out) {
    if (value instanceof String text) {
      out.add(text);
    } else if (value instanceof BigDecimal decimal) {
      out.add(decimal.scale()).add(ByteBuffer.wrap(decimal.unscaledValue().toByteArray()));
    } else if (value instanceof Double || value instanceof Float) {
      out.add(Double.doubleToLongBits(((Number) value).doubleValue()));
    } else if (value instanceof Number whole) {
      out.add(whole.longValue());
    } else if (value instanceof Boolean flag) {
      out.add(flag ? 1 : 0);
    } else if (value instanceof OffsetDateTime time) {
      out.add(time.toEpochSecond()).add(time.getNano());
    } else if (value instanceof LocalDateTime time) {
      addPrimitive(time.atOffset(ZoneOffset.UTC), out);
    } else if (value instanceof LocalDate date) {
      addPrimitive(date.atStartOfDay(), out);
    } else if (value instanceof LocalTime time) {
      out.add(time.toNanoOfDay());
    } else if (value instanceof UUID id) {
      out.add(new Digest(id.getMostSignificantBits(), id.getLeastSignificantBits()).bytes());
    } else if (value instanceof byte[] bytes) {
      out.add(ByteBuffer.wrap(bytes));
    } else {
      out.add((ByteBuffer) value);
    }
  }
}
