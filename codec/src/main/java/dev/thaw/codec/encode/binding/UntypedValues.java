package dev.thaw.codec.encode.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.StructValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantArray;
import org.apache.iceberg.variants.VariantObject;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/** Values that carry their own types: a {@link StructValue}, a list, a primitive or null. */
public final class UntypedValues {
  private UntypedValues() {}

  /** Converts a variant to such a value, and returns anything else unchanged. */
  public static @Nullable Object open(@Nullable Object value) {
    return value instanceof Variant variant ? of(variant.value()) : value;
  }

  public static @Nullable Object parse(String json, SourceColumn source) {
    try {
      return JsonReader.parse(ByteBuffer.wrap(json.getBytes(UTF_8)));
    } catch (BadRecordException e) {
      throw MismatchException.ofSchema(
          "the schema needs JSON in %s, which a value does not hold (%s)"
              .formatted(source, e.reason()));
    }
  }

  /** Reads a string column whose schema is open: as JSON if it is nested, or else as text. */
  public static Object parseIfNested(String text) {
    if (!text.startsWith("{") && !text.startsWith("[")) {
      return text;
    }
    try {
      return Objects.requireNonNull(JsonReader.parse(ByteBuffer.wrap(text.getBytes(UTF_8))));
    } catch (BadRecordException e) {
      return text;
    }
  }

  private static @Nullable Object of(VariantValue value) {
    return switch (value.type()) {
      case NULL -> null;
      case OBJECT -> struct(value.asObject());
      case ARRAY -> list(value.asArray());
      case INT8, INT16, INT32, INT64 -> number(value);
      case DATE -> DateTimeUtil.dateFromDays((int) number(value));
      case TIME -> DateTimeUtil.timeFromMicros(number(value));
      case TIMESTAMPTZ -> DateTimeUtil.timestamptzFromMicros(number(value));
      case TIMESTAMPNTZ -> DateTimeUtil.timestampFromMicros(number(value));
      case TIMESTAMPTZ_NANOS -> DateTimeUtil.timestamptzFromNanos(number(value));
      case TIMESTAMPNTZ_NANOS -> DateTimeUtil.timestampFromNanos(number(value));
      default -> value.asPrimitive().get();
    };
  }

  private static long number(VariantValue value) {
    return ((Number) value.asPrimitive().get()).longValue();
  }

  private static StructValue struct(VariantObject object) {
    List<String> names = new ArrayList<>();
    object.fieldNames().forEach(names::add);
    // Shredding must not change the order.
    names.sort(null);
    @Nullable Object[] values = new Object[names.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = of(object.get(names.get(i)));
    }
    return new StructValue(names.toArray(String[]::new), values);
  }

  private static List<@Nullable Object> list(VariantArray array) {
    List<@Nullable Object> list = new ArrayList<>();
    for (int i = 0; i < array.numElements(); i++) {
      list.add(of(array.get(i)));
    }
    return list;
  }
}
