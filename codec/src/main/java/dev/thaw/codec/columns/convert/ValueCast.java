package dev.thaw.codec.columns.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.connect.WrittenValues;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.LogicalValue;
import dev.thaw.codec.value.StrictUuids;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueText;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Casts a value to a declared type, much as SQL does. A failure is an {@link InvalidValue}. */
public final class ValueCast {
  private ValueCast() {}

  public static Object to(Type.PrimitiveType type, Object value, TimeFormat times) {
    if (value instanceof InvalidValue) {
      return value;
    } else if (value instanceof LogicalValue logical) {
      return to(type, formFor(type, logical, times), times);
    }
    Object cast =
        switch (type.typeId()) {
          case STRING -> ValueText.of(value);
          case BOOLEAN -> toBoolean(value);
          case INTEGER -> toInt(value);
          case LONG -> toLong(value);
          case FLOAT -> toFloat(value);
          case DOUBLE -> toDouble(value);
          case DECIMAL -> toDecimal(value, (Types.DecimalType) type);
          case UUID -> StrictUuids.of(value);
          case BINARY -> toBinary(value);
          case DATE, TIME, TIMESTAMP -> times.read(value, type);
          default -> null;
        };
    return cast != null ? cast : new InvalidValue("cannot be read as " + type);
  }

  public static boolean isNumber(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> true;
      default -> false;
    };
  }

  /** Chooses the written form if the type can hold that as it is, and otherwise the meaning. */
  private static Object formFor(Type.PrimitiveType type, LogicalValue logical, TimeFormat times) {
    Object written = logical.written();
    Object meaning = Objects.requireNonNullElse(logical.meaning(), written);
    return switch (type.typeId()) {
      case STRING -> written;
      case BINARY -> meaning instanceof ByteBuffer ? meaning : written;
      case DATE, TIME, TIMESTAMP -> {
        if (written instanceof StructValue) {
          yield meaning;
        } else if (times.isStated()) {
          yield written;
        }
        // The written count is from 1970 in UTC, so a `zone` applies as to any other count.
        yield meaning instanceof LocalDateTime time ? time.atOffset(ZoneOffset.UTC) : meaning;
      }
      default -> WrittenValues.isInteger(written) ? written : meaning;
    };
  }

  private static @Nullable Boolean toBoolean(Object value) {
    return switch (ValueText.of(value).strip().toLowerCase(Locale.ROOT)) {
      case "true", "1" -> true;
      case "false", "0" -> false;
      default -> null;
    };
  }

  private static @Nullable Integer toInt(Object value) {
    Long whole = toLong(value);
    return whole != null && whole == whole.intValue() ? whole.intValue() : null;
  }

  private static @Nullable Long toLong(Object value) {
    if (value instanceof Long whole) {
      return whole;
    }
    BigDecimal number = NumberParser.of(value);
    try {
      return number == null ? null : number.longValueExact();
    } catch (ArithmeticException e) {
      return null;
    }
  }

  private static @Nullable Float toFloat(Object value) {
    Double wide = toDouble(value);
    return wide != null && Float.isFinite(wide.floatValue()) == Double.isFinite(wide)
        ? wide.floatValue()
        : null;
  }

  private static @Nullable Double toDouble(Object value) {
    if (value instanceof Double || value instanceof Float || value instanceof Long) {
      return ((Number) value).doubleValue();
    }
    double result;
    if (value instanceof JsonNumber json) {
      result = json.toDouble();
    } else {
      BigDecimal number = NumberParser.of(value);
      result = number == null ? Double.NaN : number.doubleValue();
    }
    return Double.isFinite(result) ? Double.valueOf(result) : WrittenValues.notFinite(value);
  }

  private static @Nullable BigDecimal toDecimal(Object value, Types.DecimalType type) {
    BigDecimal number = NumberParser.of(value);
    BigDecimal rounded =
        number == null ? null : number.setScale(type.scale(), RoundingMode.HALF_UP);
    return rounded != null && rounded.precision() <= type.precision() ? rounded : null;
  }

  private static Object toBinary(Object value) {
    return value instanceof ByteBuffer
        ? value
        : ByteBuffer.wrap(ValueText.of(value).getBytes(UTF_8));
  }
}
