package dev.thaw.codec.encode.protobuf;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.PlainText;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.UntypedValues;
import dev.thaw.codec.encode.json.JsonWriter;
import dev.thaw.codec.encode.json.PlainJson;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/** Splits a plain value, such as a timestamp, into the fields of the message that stands for it. */
final class WellKnownParts {
  static final String JSON_VALUE = "google.protobuf.Value";

  /** Stands for a null where the schema has a {@code Value}, which can express one. */
  static final Object JSON_NULL = new Object();

  private static final String[] SECONDS = {"seconds", "nanos"};
  private static final String[] DATE = {"year", "month", "day"};
  private static final String[] TIME = {"hours", "minutes", "seconds", "nanos"};
  private static final String[] DECIMAL = {"value", "precision", "scale"};

  private WellKnownParts() {}

  /** Returns null for an ordinary message, or if the column has the message's own fields. */
  static @Nullable Function<Object, StructValue> of(String message, SourceColumn source) {
    ColumnCast to = new ColumnCast(source, message);
    return switch (message) {
      case "google.protobuf.Struct" -> json(source).andThen(object -> one("fields", object));
      case "google.protobuf.ListValue" -> json(source).andThen(list -> one("values", list));
      case JSON_VALUE -> json(source).andThen(WellKnownParts::jsonValue);
      default -> source.is(TypeID.STRUCT) ? null : scalar(message, to);
    };
  }

  /** Whether the message only wraps one value. */
  static boolean isWrapper(String message) {
    return message.matches("google\\.protobuf\\.(U?Int\\d+|Bool|Float|Double|String|Bytes)Value")
        || message.equals("google.type.Decimal");
  }

  private static @Nullable Function<Object, StructValue> scalar(String message, ColumnCast to) {
    return switch (message) {
      case "google.protobuf.Timestamp" ->
          to.times().toInstant().andThen(it -> parts(SECONDS, it.getEpochSecond(), it.getNano()));
      case "google.protobuf.Duration" -> to.toDecimal(21, 9).andThen(WellKnownParts::duration);
      case "google.type.Date" -> date(to.times().toDays());
      case "google.type.TimeOfDay" -> {
        // A number is refused, because nothing gives its unit.
        to.expect(TypeID.TIME, TypeID.STRING);
        yield time(to.times().sinceMidnight(TimeValues.NANOS_PER_SECOND));
      }
      case "confluent.type.Decimal" ->
          to.toDecimal()
              .andThen(
                  it ->
                      parts(DECIMAL, it.unscaledValue().toByteArray(), it.precision(), it.scale()));
      default -> null;
    };
  }

  private static StructValue duration(BigDecimal seconds) {
    return parts(
        SECONDS,
        seconds.longValue(),
        seconds.remainder(BigDecimal.ONE).movePointRight(9).intValue());
  }

  private static Function<Object, StructValue> date(ToLongFunction<Object> days) {
    return value -> {
      LocalDate date = LocalDate.ofEpochDay(days.applyAsLong(value));
      return parts(DATE, date.getYear(), date.getMonthValue(), date.getDayOfMonth());
    };
  }

  private static Function<Object, StructValue> time(ToLongFunction<Object> nanos) {
    return value -> {
      LocalTime time = LocalTime.ofNanoOfDay(nanos.applyAsLong(value));
      return parts(TIME, time.getHour(), time.getMinute(), time.getSecond(), time.getNano());
    };
  }

  /** Converts any column's value to an untyped one. */
  private static Function<Object, @Nullable Object> json(SourceColumn source) {
    if (source.is(TypeID.STRING)) {
      return value -> value == JSON_NULL ? value : UntypedValues.parseIfNested(value.toString());
    } else if (!source.type().isNestedType()) {
      return value -> value;
    }
    JsonWriter writer = PlainJson.of(source);
    return value -> {
      try {
        return value == JSON_NULL
            ? value
            : UntypedValues.parse(PlainJson.text(writer, value), source);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static StructValue jsonValue(@Nullable Object value) {
    if (value == null || value == JSON_NULL) {
      return one("null_value", 0);
    } else if (value instanceof StructValue) {
      return one("struct_value", value);
    } else if (value instanceof List) {
      return one("list_value", value);
    } else if (value instanceof Boolean) {
      return one("bool_value", value);
    }
    return value instanceof Number || value instanceof JsonNumber
        ? one("number_value", value)
        : one("string_value", PlainText.of(value));
  }

  private static StructValue one(String field, @Nullable Object value) {
    return new StructValue(new String[] {field}, new @Nullable Object[] {value});
  }

  private static StructValue parts(String[] fields, Object... values) {
    return new StructValue(fields, values);
  }
}
