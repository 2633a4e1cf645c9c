package dev.thaw.codec.decode.protobuf;

import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.DecimalBytes;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeValues;
import dev.thaw.codec.value.ValueShape;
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
record WellKnownType(ValueShape shape, Function<StructValue, @Nullable Object> convert)
    implements MessageMeaning {
  static final String DECIMAL = "confluent.type.Decimal";

  /** Returns null for an ordinary message. */
  static @Nullable WellKnownType named(String name) {
    return switch (name) {
      case "google.protobuf.Timestamp" ->
          new WellKnownType(
              ValueShape.TIMESTAMPTZ,
              time -> TimeValues.zoned(number(time, "seconds"), number(time, "nanos")));
      case "google.protobuf.Duration" ->
          new WellKnownType(ValueShape.decimal(21, 9), WellKnownType::seconds);
      case "google.protobuf.BoolValue" -> wrapper(ValueShape.BOOLEAN);
      case "google.protobuf.Int32Value" -> wrapper(ValueShape.INT);
      case "google.protobuf.Int64Value", "google.protobuf.UInt32Value" -> wrapper(ValueShape.LONG);
      case "google.protobuf.UInt64Value" -> wrapper(ValueShape.decimal(20, 0));
      case "google.protobuf.FloatValue" -> wrapper(ValueShape.FLOAT);
      case "google.protobuf.DoubleValue" -> wrapper(ValueShape.DOUBLE);
      case "google.protobuf.BytesValue" -> wrapper(ValueShape.BINARY);
      case "google.protobuf.StringValue", "google.type.Decimal" -> wrapper(ValueShape.STRING);
      case "google.protobuf.Struct" ->
          new WellKnownType(ValueShape.STRING, json -> json.get("fields"));
      case "google.protobuf.ListValue" ->
          new WellKnownType(ValueShape.STRING, json -> json.get("values"));
      case "google.protobuf.Value" ->
          new WellKnownType(ValueShape.STRING, WellKnownType::jsonValue);
      case "google.type.Date" -> new WellKnownType(ValueShape.DATE, WellKnownType::date);
      case "google.type.TimeOfDay" -> new WellKnownType(ValueShape.TIME, WellKnownType::time);
      case DECIMAL -> decimal(ValueShape.STRING);
      default -> null;
    };
  }

  /** Confluent's decimal, whose field may state a precision and a scale. */
  static WellKnownType decimal(ValueShape shape) {
    return new WellKnownType(
        shape,
        decimal -> {
          if (!(decimal.get("value") instanceof ByteBuffer bytes)) {
            return DecimalBytes.NOT_A_DECIMAL;
          }
          Object value =
              DecimalBytes.of(
                  bytes.hasRemaining() ? ByteBuffers.toByteArray(bytes) : new byte[1],
                  (int) number(decimal, "scale"));
          return shape.equals(ValueShape.STRING) ? DecimalBytes.asText(value) : value;
        });
  }

  @Override
  public ValueShape shape(Supplier<ValueShape> fields, ShapeUnroller unroller) {
    return shape;
  }

  @Override
  public @Nullable Object of(StructValue message, DecodeBudget budget) {
    Object value = convert.apply(message);
    // A decimal is the only message whose text can be far longer than its bytes.
    return value != null && message.get("scale") != null ? budget.generated(value) : value;
  }

  private static WellKnownType wrapper(ValueShape shape) {
    return new WellKnownType(shape, wrapper -> wrapper.get("value"));
  }

  private static Object seconds(StructValue duration) {
    return BigDecimal.valueOf(number(duration, "seconds"))
        .add(BigDecimal.valueOf(number(duration, "nanos"), 9));
  }

  private static @Nullable Object jsonValue(StructValue oneOf) {
    for (int i = 0; i < oneOf.size(); i++) {
      if (oneOf.value(i) != null && !oneOf.name(i).equals("null_value")) {
        return oneOf.value(i);
      }
    }
    return null;
  }

  private static Object date(StructValue date) {
    try {
      return TimeValues.date(
          LocalDate.of(
                  (int) number(date, "year"),
                  (int) number(date, "month"),
                  (int) number(date, "day"))
              .toEpochDay());
    } catch (DateTimeException e) {
      return new InvalidValue("not a whole date");
    }
  }

  private static Object time(StructValue time) {
    try {
      return LocalTime.of(
              (int) number(time, "hours"),
              (int) number(time, "minutes"),
              (int) number(time, "seconds"),
              (int) number(time, "nanos"))
          .truncatedTo(ChronoUnit.MICROS);
    } catch (DateTimeException e) {
      return new InvalidValue("not a time of day");
    }
  }

  private static long number(StructValue message, String field) {
    return message.get(field) instanceof Number number ? number.longValue() : 0;
  }
}
