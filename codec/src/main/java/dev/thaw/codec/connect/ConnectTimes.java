package dev.thaw.codec.connect;

import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.TimeValues;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;

/** Reads the times that Connect and Debezium write as counts of some unit, or as ISO text. */
public final class ConnectTimes {
  public static final long MILLIS = 1000;
  public static final long MICROS = 1_000_000;

  /** PostgreSQL's {@code infinity} as a date, once Debezium has cut it to 32 bits. */
  public static final long INFINITE_DAY = 2_146_033_979;

  /** The infinities of PostgreSQL's driver, which Debezium passes on in any unit, or saturates. */
  private static final Set<Long> INFINITE =
      Set.of(9223372036825200000L, -9223372036832400000L, Long.MAX_VALUE, Long.MIN_VALUE);

  private ConnectTimes() {}

  /** Read as nanoseconds, the infinities would pass for times in 1677 and 2262. */
  public static boolean isInfinite(long count) {
    return INFINITE.contains(count);
  }

  /**
   * Returns a {@link LocalTime}, or text of the same form for a time outside one day. PostgreSQL
   * has 24:00:00, and MySQL goes from -838:59:59 to 838:59:59.
   */
  public static Object time(long count, long perSecond) {
    if (TimeValues.time(count, perSecond) instanceof LocalTime time) {
      return time;
    }
    Duration duration =
        Duration.ofSeconds(
                count / perSecond, count % perSecond * (TimeValues.NANOS_PER_SECOND / perSecond))
            .abs();
    return String.format(
        Locale.ROOT,
        "%s%02d:%02d:%02d.%06d",
        count < 0 ? "-" : "",
        duration.toHours(),
        duration.toMinutesPart(),
        duration.toSecondsPart(),
        duration.toNanosPart() / 1000);
  }

  static Object timestamp(long count, long perSecond, boolean isZoned) {
    return isInfinite(count)
        ? TimeValues.OUT_OF_RANGE
        : TimeValues.sinceEpoch(count, perSecond, isZoned);
  }

  static Object isoDate(Object value) {
    return parse(
        value,
        text -> TimeValues.date(LocalDate.parse(text, DateTimeFormatter.ISO_DATE).toEpochDay()));
  }

  /** Debezium writes a Z even after a time that has no zone. */
  static Object isoTimestamp(Object value, boolean isZoned) {
    return parse(
        value,
        text -> {
          OffsetDateTime time = OffsetDateTime.parse(text);
          return isZoned
              ? TimeValues.zoned(time.toEpochSecond(), time.getNano())
              : TimeValues.local(time.toEpochSecond(), time.getNano());
        });
  }

  private static Object parse(Object value, Function<String, Object> parser) {
    if (value.equals("infinity") || value.equals("-infinity")) {
      return TimeValues.OUT_OF_RANGE;
    }
    try {
      return value instanceof String text ? parser.apply(text) : WrittenValues.WRONG_TYPE;
    } catch (DateTimeException e) {
      return new InvalidValue("not a date or time in ISO 8601");
    }
  }
}
