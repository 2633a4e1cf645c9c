package dev.thaw.codec.columns.table;

import dev.thaw.codec.columns.convert.NumberParser;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.ValueText;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Converts a value for a primitive column, without changing what the value means. */
final class ScalarFit {
  private static final long MAX_EXACT_IN_DOUBLE = 1L << 53;

  private static final int MIN_DIGITS_KEPT = 12;
  private static final InvalidValue BEYOND_ANY_COLUMN =
      new InvalidValue("a number beyond the range of any column");

  private ScalarFit() {}

  /**
   * Returns the value as Iceberg's generic writer takes it, null if this column cannot hold it, or
   * {@link InvalidValue} if no column could.
   */
  static @Nullable Object fit(Type column, Object value) {
    return switch (column.typeId()) {
      case STRING -> value instanceof LocalTime ? ValueText.of(value) : only(String.class, value);
      case LONG -> value instanceof Integer small ? Long.valueOf(small) : only(Long.class, value);
      case DOUBLE -> toDouble(value);
      case DECIMAL -> toDecimal((Types.DecimalType) column, value);
      case INTEGER -> only(Integer.class, value);
      case FLOAT -> only(Float.class, value);
      case BOOLEAN -> only(Boolean.class, value);
      case DATE -> only(LocalDate.class, value);
      case TIME -> only(LocalTime.class, value);
      case TIMESTAMP ->
          ((Types.TimestampType) column).shouldAdjustToUTC()
              ? only(OffsetDateTime.class, value)
              : only(LocalDateTime.class, value);
      case UUID -> only(UUID.class, value);
      case BINARY -> only(ByteBuffer.class, value);
      default -> null;
    };
  }

  /**
   * Like {@link #fit}, but also takes a number or a time of another type, if its value is kept. A
   * date becomes its midnight, and a time without a zone is in UTC.
   */
  static @Nullable Object convert(Type column, Object value) {
    Object fitted = fit(column, value);
    if (fitted != null) {
      return fitted;
    } else if (column instanceof Types.TimestampType timestamp) {
      LocalDateTime local =
          value instanceof LocalDate date
              ? date.atStartOfDay()
              : (LocalDateTime) only(LocalDateTime.class, value);
      return local != null && timestamp.shouldAdjustToUTC()
          ? local.atOffset(ZoneOffset.UTC)
          : local;
    } else if (ValueKind.ofColumn(column) != ValueKind.NUMBER) {
      return null;
    } else if (value instanceof JsonNumber json && toDouble(json) instanceof InvalidValue invalid) {
      return invalid;
    } else if (column instanceof Types.DecimalType decimal
        && decimal.scale() > 0
        && !(value instanceof String)) {
      BigDecimal number = NumberParser.of(value);
      if (number == null) {
        return null;
      }
      // A double has up to 17 digits, which overflow the scale if a few zeros come before them.
      BigDecimal rounded = number.setScale(decimal.scale(), RoundingMode.HALF_EVEN);
      boolean mayRound =
          column.equals(TypeWidening.EXACT_FRACTION.type())
              && rounded.precision() >= MIN_DIGITS_KEPT;
      return mayRound || rounded.compareTo(number) == 0 ? toDecimal(decimal, rounded) : null;
    }
    return column instanceof Types.IntegerType
            && value instanceof Long whole
            && whole == whole.intValue()
        ? (Object) whole.intValue()
        : null;
  }

  /** Whether the column has the type that such a value would be given. */
  static boolean isOwnType(Type column, Object value) {
    return switch (column.typeId()) {
      case DOUBLE -> value instanceof Double || value instanceof Float;
      case DECIMAL -> value instanceof BigDecimal;
      default -> fit(column, value) != null;
    };
  }

  private static @Nullable Object only(Class<?> kind, Object value) {
    return kind.isInstance(value) ? value : null;
  }

  private static @Nullable Object toDouble(Object value) {
    if (value instanceof JsonNumber json) {
      return toDouble(json);
    } else if (value instanceof Long whole) {
      return whole != Long.MAX_VALUE && (long) whole.doubleValue() == whole
          ? whole.doubleValue()
          : null;
    } else if (value instanceof Integer || value instanceof Float) {
      return ((Number) value).doubleValue();
    }
    return only(Double.class, value);
  }

  /** Rounds a fraction, as every reader of JSON does, but never the digits of a large id. */
  private static @Nullable Object toDouble(JsonNumber json) {
    double parsed = json.toDouble();
    if (parsed != 0 && Math.abs(parsed) < MAX_EXACT_IN_DOUBLE) {
      return parsed;
    }
    String text = json.text();
    int exponent = Math.max(text.indexOf('e'), text.indexOf('E'));
    if (parsed == 0) {
      return text.chars()
              .limit(exponent < 0 ? text.length() : exponent)
              .anyMatch(digit -> digit > '0')
          ? BEYOND_ANY_COLUMN
          : parsed;
    } else if (Double.isInfinite(parsed)) {
      return BEYOND_ANY_COLUMN;
    }
    return exponent >= 0 || new BigDecimal(text).compareTo(new BigDecimal(parsed)) == 0
        ? parsed
        : null;
  }

  private static @Nullable Object toDecimal(Types.DecimalType column, Object value) {
    if (value instanceof Long || value instanceof Integer) {
      return TypeWidening.holdsAnyLong(column)
          ? BigDecimal.valueOf(((Number) value).longValue()).setScale(column.scale())
          : null;
    }
    if (value instanceof BigDecimal decimal && decimal.scale() <= column.scale()) {
      // The size is checked first, because rescaling a huge exponent would never finish.
      long digits = decimal.signum() == 0 ? 0 : (long) decimal.precision() - decimal.scale();
      if (digits <= column.precision() - column.scale()) {
        return decimal.setScale(column.scale());
      }
    }
    return null;
  }
}
