package dev.thaw.codec.value;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Finds the strings that can only be a date or a time: those of RFC 3339, also without a zone. */
public final class TimeText {
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int MAX_LENGTH = "2024-02-29T12:34:56.123456789+01:00".length();

  /** No engine has leap seconds, so one counts as the second before it. */
  private static final String LEAP_SECOND = ":59:60";

  private static final int MINUTE_AT = "2024-02-29T12".length();

  /**
   * It takes no seconds, as Java writes a full minute, and +01 and +0100 too, as PostgreSQL and
   * Python write them.
   */
  private static final DateTimeFormatter FORMAT =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendPattern("['T'][ ]")
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .appendPattern("[XXX][X]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private TimeText() {}

  /** A {@link LocalDate}, {@link LocalDateTime} or {@link OffsetDateTime}, or else null. */
  public static @Nullable Object parse(String text) {
    if (text.length() < DATE_LENGTH
        || text.length() > MAX_LENGTH
        || text.charAt(4) != '-'
        || text.charAt(7) != '-') {
      return null;
    }
    try {
      Object time =
          inRange(
              FORMAT.parse(
                  text.startsWith(LEAP_SECOND, MINUTE_AT)
                      ? text.replace(LEAP_SECOND, ":59:59")
                      : text));
      return time instanceof Invalid ? null : time;
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static Object inRange(TemporalAccessor parsed) {
    LocalDate date = LocalDate.from(parsed);
    LocalTime time = parsed.query(TemporalQueries.localTime());
    if (time == null) {
      return Times.date(date.toEpochDay());
    }
    ZoneOffset offset = parsed.query(TemporalQueries.offset());
    long nano = time.get(ChronoField.NANO_OF_SECOND);
    return offset == null
        ? Times.local(date.toEpochSecond(time, ZoneOffset.UTC), nano)
        : Times.zoned(date.toEpochSecond(time, offset), nano);
  }
}
