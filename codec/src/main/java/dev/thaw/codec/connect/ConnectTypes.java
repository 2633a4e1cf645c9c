package dev.thaw.codec.connect;

import static dev.thaw.codec.connect.ConnectTimes.MICROS;
import static dev.thaw.codec.connect.ConnectTimes.MILLIS;
import static dev.thaw.codec.value.TimeValues.NANOS_PER_SECOND;

import dev.thaw.codec.connect.ConnectType.Carrier;
import dev.thaw.codec.value.DecimalBytes;
import dev.thaw.codec.value.StrictUuids;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeValues;
import dev.thaw.codec.value.ValueShape;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds the logical types of Kafka Connect and Debezium by name. JSON, XML, enums, sets, trees,
 * years, geometries and vectors are not here, because their written form is their meaning.
 */
public final class ConnectTypes {
  public static final String CONNECT = "org.apache.kafka.connect.data.";
  public static final String TIME = "io.debezium.time.";
  public static final String DATA = "io.debezium.data.";
  public static final String VARIABLE_SCALE = "VariableScaleDecimal";

  private ConnectTypes() {}

  /** Returns null for an unknown name, and for a name on the wrong carrier type. */
  public static @Nullable ConnectType named(
      String name, Map<String, String> parameters, Carrier carrier) {
    ConnectType type = named(name, parameters);
    return type != null && type.carrier() == carrier ? type : null;
  }

  /**
   * Returns the logical type of a Protobuf message, or an empty string. Confluent's converter keeps
   * only the names of structs, and drops their package.
   */
  public static String nameOfMessage(String simpleName, Set<String> fields) {
    if (simpleName.equals(VARIABLE_SCALE)) {
      return fields.equals(Set.of("scale", "value")) ? DATA + simpleName : "";
    }
    return simpleName.startsWith("Structured")
            && (fields.contains("specialValue") || fields.contains("precision"))
            && StructuredTimes.FIELDS.containsAll(fields)
        ? TIME + simpleName
        : "";
  }

  public static long unitsPerSecond(String name) {
    if (name.startsWith(TIME + "Nano")) {
      return NANOS_PER_SECOND;
    }
    return name.startsWith(TIME + "Micro") ? MICROS : MILLIS;
  }

  /** Returns a parameter's value, or null unless it is a number of at most nine digits. */
  public static @Nullable Integer number(@Nullable String parameter) {
    return parameter != null && parameter.matches("-?\\d{1,9}") ? Integer.valueOf(parameter) : null;
  }

  private static @Nullable ConnectType named(String name, Map<String, String> parameters) {
    long unit = unitsPerSecond(name);
    return switch (name) {
      case CONNECT + "Date", TIME + "Date" -> counted(ValueShape.DATE, TimeValues::date);
      case CONNECT + "Time", TIME + "Time", TIME + "MicroTime", TIME + "NanoTime" ->
          counted(ValueShape.TIME, count -> ConnectTimes.time(count, unit));
      case CONNECT + "Timestamp" ->
          counted(ValueShape.TIMESTAMPTZ, count -> ConnectTimes.timestamp(count, unit, true));
      case TIME + "Timestamp", TIME + "MicroTimestamp", TIME + "NanoTimestamp" ->
          counted(ValueShape.TIMESTAMP, count -> ConnectTimes.timestamp(count, unit, false));
      case TIME + "MicroDuration" -> counted(IntervalSeconds.SHAPE, IntervalSeconds::of);
      case TIME + "NanoDuration" ->
          counted(IntervalSeconds.SHAPE, count -> BigDecimal.valueOf(count, 9));
      case TIME + "IsoDate" ->
          new ConnectType(Carrier.STRING, ValueShape.DATE, ConnectTimes::isoDate);
      case TIME + "IsoTimestamp" ->
          new ConnectType(
              Carrier.STRING, ValueShape.TIMESTAMP, text -> ConnectTimes.isoTimestamp(text, false));
      case TIME + "ZonedTimestamp" ->
          new ConnectType(
              Carrier.STRING,
              ValueShape.TIMESTAMPTZ,
              text -> ConnectTimes.isoTimestamp(text, true));
      case TIME + "StructuredDate" -> structured(ValueShape.DATE);
      case TIME + "StructuredTime" -> structured(ValueShape.TIME);
      case TIME + "StructuredZonedTime" -> structured(ValueShape.STRING);
      case TIME + "StructuredTimestamp" -> structured(ValueShape.TIMESTAMP);
      case TIME + "StructuredZonedTimestamp" -> structured(ValueShape.TIMESTAMPTZ);
      case CONNECT + "Decimal" -> ConnectDecimals.type(parameters);
      case DATA + VARIABLE_SCALE ->
          new ConnectType(
              Carrier.STRUCT,
              ValueShape.STRING,
              value -> DecimalBytes.asText(ConnectDecimals.ofVariableScale(value)));
      case DATA + "Uuid" -> new ConnectType(Carrier.STRING, ValueShape.UUID, StrictUuids::of);
      case DATA + "Bits" -> bits(Objects.requireNonNullElse(number(parameters.get("length")), 0));
      default -> null;
    };
  }

  private static ConnectType counted(ValueShape shape, LongFunction<Object> meaning) {
    return new ConnectType(
        Carrier.INTEGER, shape, value -> WrittenValues.withInteger(value, meaning));
  }

  private static ConnectType structured(ValueShape shape) {
    return new ConnectType(
        Carrier.STRUCT,
        shape,
        value ->
            Objects.requireNonNullElse(
                value instanceof StructValue parts ? StructuredTimes.of(parts) : null,
                WrittenValues.WRONG_TYPE));
  }

  private static ConnectType bits(int length) {
    return new ConnectType(Carrier.BYTES, ValueShape.STRING, value -> BitString.of(value, length));
  }
}
