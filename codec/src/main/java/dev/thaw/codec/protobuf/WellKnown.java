package dev.thaw.codec.protobuf;

import dev.thaw.codec.format.Unrolling;
import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.DecimalBytes;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import dev.thaw.codec.value.Times;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** A message that stands for one plain value, such as a timestamp. */
record WellKnown(Shape shape, Function<Struct, @Nullable Object> convert)
    implements MessageMeaning {
  static final String DECIMAL = "confluent.type.Decimal";

  /** Null for an ordinary message. */
  static @Nullable WellKnown named(String name) {
    return switch (name) {
      case "google.protobuf.Timestamp" ->
          new WellKnown(
              Shape.TIMESTAMPTZ,
              time -> Times.zoned(number(time, "seconds"), number(time, "nanos")));
      case "google.protobuf.Duration" -> new WellKnown(Shape.decimal(21, 9), WellKnown::seconds);
      case "google.protobuf.BoolValue" -> wrapper(Shape.BOOLEAN);
      case "google.protobuf.Int32Value" -> wrapper(Shape.INT);
      case "google.protobuf.Int64Value", "google.protobuf.UInt32Value" -> wrapper(Shape.LONG);
      case "google.protobuf.UInt64Value" -> wrapper(Shape.decimal(20, 0));
      case "google.protobuf.FloatValue" -> wrapper(Shape.FLOAT);
      case "google.protobuf.DoubleValue" -> wrapper(Shape.DOUBLE);
      case "google.protobuf.BytesValue" -> wrapper(Shape.BINARY);
      case "google.protobuf.StringValue", "google.type.Decimal" -> wrapper(Shape.STRING);
      case "google.protobuf.Struct" -> new WellKnown(Shape.STRING, json -> json.get("fields"));
      case "google.protobuf.ListValue" -> new WellKnown(Shape.STRING, json -> json.get("values"));
      case "google.protobuf.Value" -> new WellKnown(Shape.STRING, WellKnown::jsonValue);
      case "google.type.Date" -> new WellKnown(Shape.DATE, WellKnown::date);
      case "google.type.TimeOfDay" -> new WellKnown(Shape.TIME, WellKnown::time);
      case DECIMAL -> decimal(Shape.STRING);
      default -> null;
    };
  }

  /** Confluent's decimal, whose field may state a precision and a scale. */
  static WellKnown decimal(Shape shape) {
    return new WellKnown(
        shape,
        decimal -> {
          if (!(decimal.get("value") instanceof ByteBuffer bytes)) {
            return DecimalBytes.NOT_A_DECIMAL;
          }
          Object value =
              DecimalBytes.of(
                  bytes.hasRemaining() ? ByteBuffers.toByteArray(bytes) : new byte[1],
                  (int) number(decimal, "scale"));
          return shape.equals(Shape.STRING) ? DecimalBytes.asText(value) : value;
        });
  }

  @Override
  public Shape shape(Supplier<Shape> fields, Unrolling unrolling) {
    return shape;
  }

  @Override
  public @Nullable Object of(Struct message, Budget budget) {
    Object value = convert.apply(message);
    // Of the messages that give a string, only a decimal does not hold its characters.
    return value != null && message.get("scale") != null ? budget.generated(value) : value;
  }

  private static WellKnown wrapper(Shape shape) {
    return new WellKnown(shape, wrapper -> wrapper.get("value"));
  }

  private static Object seconds(Struct duration) {
    return BigDecimal.valueOf(number(duration, "seconds"))
        .add(BigDecimal.valueOf(number(duration, "nanos"), 9));
  }

  private static @Nullable Object jsonValue(Struct oneOf) {
    for (int i = 0; i < oneOf.size(); i++) {
      if (oneOf.value(i) != null && !oneOf.name(i).equals("null_value")) {
        return oneOf.value(i);
      }
    }
    return null;
  }

  private static Object date(Struct date) {
    try {
      return Times.date(
          LocalDate.of(
                  (int) number(date, "year"),
                  (int) number(date, "month"),
                  (int) number(date, "day"))
              .toEpochDay());
    } catch (DateTimeException e) {
      return new Invalid("not a whole date");
    }
  }

  private static Object time(Struct time) {
    try {
      return LocalTime.of(
              (int) number(time, "hours"),
              (int) number(time, "minutes"),
              (int) number(time, "seconds"),
              (int) number(time, "nanos"))
          .truncatedTo(ChronoUnit.MICROS);
    } catch (DateTimeException e) {
      return new Invalid("not a time of day");
    }
  }

  private static long number(Struct message, String field) {
    return message.get(field) instanceof Number number ? number.longValue() : 0;
  }
}
