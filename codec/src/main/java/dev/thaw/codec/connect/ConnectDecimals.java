package dev.thaw.codec.connect;

import dev.thaw.codec.connect.ConnectType.Carrier;
import dev.thaw.codec.value.DecimalBytes;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.codec.value.ValueText;
import java.math.BigDecimal;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads decimals. Connect keeps the scale in the schema, and Debezium in each value. */
public final class ConnectDecimals {
  private ConnectDecimals() {}

  /** Null if the parameters have no scale. */
  static @Nullable ConnectType type(Map<String, String> parameters) {
    Integer scale = ConnectTypes.number(parameters.get("scale"));
    if (scale == null) {
      return null;
    }
    Integer precision = ConnectTypes.number(parameters.get("connect.decimal.precision"));
    // PostgreSQL allows a scale below zero or above the precision, and Iceberg does not.
    ValueShape shape =
        ValueShape.decimal(
            precision == null || precision <= 0
                ? ValueShape.MAX_PRECISION
                : Math.max(precision - Math.min(scale, 0), scale),
            Math.max(scale, 0));
    return new ConnectType(
        Carrier.BYTES,
        shape,
        value ->
            shape.equals(ValueShape.STRING)
                ? DecimalBytes.asText(of(value, scale))
                : of(value, scale));
  }

  /** Reads unscaled bytes, or the number that {@code decimal.format=NUMERIC} writes. */
  public static Object of(Object value, int scale) {
    if (!(value instanceof Number || value instanceof JsonNumber)) {
      return WrittenValues.withBytes(value, bytes -> DecimalBytes.of(bytes, scale));
    }
    try {
      BigDecimal number =
          value instanceof BigDecimal exact ? exact : new BigDecimal(ValueText.of(value));
      return number.scale() > scale ? number.stripTrailingZeros() : number;
    } catch (NumberFormatException e) {
      return DecimalBytes.NOT_A_DECIMAL;
    }
  }

  public static boolean isVariableScale(Object value) {
    return value instanceof StructValue struct
        && struct.size() == 2
        && WrittenValues.isInteger(struct.get("scale"))
        && struct.get("value") != null;
  }

  public static Object ofVariableScale(Object value) {
    return value instanceof StructValue struct
            && struct.get("scale") instanceof Number scale
            && scale.doubleValue() == scale.intValue()
        ? WrittenValues.withBytes(
            struct.get("value"), bytes -> DecimalBytes.of(bytes, scale.intValue()))
        : DecimalBytes.NOT_A_DECIMAL;
  }
}
