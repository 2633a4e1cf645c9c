package dev.thaw.codec.encode.binding;

import static dev.thaw.codec.value.TimeValues.NANOS_PER_SECOND;
import static org.apache.iceberg.types.Type.TypeID.DATE;
import static org.apache.iceberg.types.Type.TypeID.INTEGER;
import static org.apache.iceberg.types.Type.TypeID.LONG;
import static org.apache.iceberg.types.Type.TypeID.STRING;
import static org.apache.iceberg.types.Type.TypeID.TIME;
import static org.apache.iceberg.types.Type.TypeID.TIMESTAMP;
import static org.apache.iceberg.types.Type.TypeID.TIMESTAMP_NANO;

import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.value.ValueShape;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * The part of a {@link ColumnCast} for dates and times. A number is taken to be in the schema's
 * unit already, text is ISO 8601, and a time without a zone is in UTC.
 */
public record TimeCast(ColumnCast to) {
  public ToLongFunction<Object> toDays() {
    to.expect(DATE, INTEGER, LONG, STRING);
    return value -> {
      long days =
          value instanceof Number
              ? to.whole(value)
              : to.as(LocalDate.class, parsed(value, ValueShape.DATE)).toEpochDay();
      to.check(days == (int) days);
      return days;
    };
  }

  public ToLongFunction<Object> sinceMidnight(long perSecond) {
    to.expect(TIME, INTEGER, LONG, STRING);
    return value -> {
      long units =
          value instanceof Number
              ? to.whole(value)
              : to.as(LocalTime.class, parsed(value, ValueShape.TIME)).toNanoOfDay()
                  / (NANOS_PER_SECOND / perSecond);
      to.check(units >= 0 && units < 86_400 * perSecond);
      return units;
    };
  }

  /** Truncates what is finer than the unit. */
  public ToLongFunction<Object> sinceEpoch(long perSecond) {
    Function<Object, Instant> instants = toInstant();
    return value -> {
      if (value instanceof Number) {
        return to.whole(value);
      }
      Instant time = instants.apply(value);
      try {
        return Math.addExact(
            Math.multiplyExact(time.getEpochSecond(), perSecond),
            time.getNano() / (NANOS_PER_SECOND / perSecond));
      } catch (ArithmeticException e) {
        throw to.wrongValue();
      }
    };
  }

  /** Where the schema has no unit, a number is milliseconds. */
  public Function<Object, Instant> toInstant() {
    to.expect(TIMESTAMP, TIMESTAMP_NANO, DATE, INTEGER, LONG, STRING);
    return value -> {
      if (value instanceof Number) {
        return Instant.ofEpochMilli(to.whole(value));
      } else if (value instanceof LocalDateTime local) {
        return local.toInstant(ZoneOffset.UTC);
      } else if (value instanceof LocalDate date) {
        return date.atStartOfDay().toInstant(ZoneOffset.UTC);
      }
      return to.as(OffsetDateTime.class, parsed(value, ValueShape.TIMESTAMPTZ)).toInstant();
    };
  }

  private static Object parsed(Object value, ValueShape.Scalar shape) {
    return value instanceof CharSequence text
        ? ValueCast.to(shape.type(), text.toString(), TimeFormat.AUTO)
        : value;
  }
}
