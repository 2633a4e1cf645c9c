package dev.thaw.codec.value;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * Finds the strings that can only be a date or a time: those of RFC 3339, also without a zone or
 * without seconds. It reads the digits itself, because a {@code DateTimeFormatter} added an eighth
 * to the cost of archiving.
 */
public final class TimeText {
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int MINUTES_LENGTH = "2024-02-29T12:34".length();
  private static final int NANO_DIGITS = 9;
  private static final int LEAP_SECOND = 60;

  private TimeText() {}

  /** Returns a {@link LocalDate}, {@link LocalDateTime}, {@link OffsetDateTime} or null. */
  public static @Nullable Object parse(String text) {
    if (text.length() < DATE_LENGTH || text.charAt(4) != '-' || text.charAt(7) != '-') {
      return null;
    }
    int year = digits(text, 0, 4);
    int month = digits(text, 5, 2);
    int day = digits(text, 8, 2);
    try {
      LocalDate date = (year | month | day) < 0 ? null : LocalDate.of(year, month, day);
      Object time =
          date == null
              ? null
              : text.length() == DATE_LENGTH
                  ? TimeValues.date(date.toEpochDay())
                  : withClock(date, text);
      return time instanceof InvalidValue ? null : time;
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static @Nullable Object withClock(LocalDate date, String text) {
    if ("Tt ".indexOf(text.charAt(DATE_LENGTH)) < 0 || !text.startsWith(":", DATE_LENGTH + 3)) {
      return null;
    }
    int at = MINUTES_LENGTH;
    int second = 0;
    int nano = 0;
    if (text.startsWith(":", at)) {
      second = digits(text, at + 1, 2);
      at += 3;
      if (text.startsWith(".", at) && digits(text, at + 1, 1) >= 0) {
        int start = ++at;
        while (digits(text, at, 1) >= 0) {
          at++;
        }
        for (int i = start; i < start + NANO_DIGITS; i++) {
          nano = 10 * nano + (i < at ? text.charAt(i) - '0' : 0);
        }
      }
    }
    // No engine has leap seconds, so one counts as the second before it.
    LocalTime time =
        LocalTime.of(
            digits(text, DATE_LENGTH + 1, 2),
            digits(text, DATE_LENGTH + 4, 2),
            second == LEAP_SECOND ? second - 1 : second);
    if (at == text.length()) {
      return TimeValues.local(date.toEpochSecond(time, ZoneOffset.UTC), nano);
    }
    String zone = text.substring(at);
    // After a space, 10:00-11:00 is more likely a range than a time and its offset.
    if (at == MINUTES_LENGTH && text.charAt(DATE_LENGTH) == ' ') {
      return null;
    }
    return TimeValues.zoned(
        date.toEpochSecond(time, zone.equalsIgnoreCase("Z") ? ZoneOffset.UTC : ZoneOffset.of(zone)),
        nano);
  }

  /** Returns the number that the characters spell, or -1. */
  private static int digits(String text, int from, int count) {
    int number = 0;
    for (int i = from; i < from + count; i++) {
      if (i >= text.length() || text.charAt(i) < '0' || text.charAt(i) > '9') {
        return -1;
      }
      number = 10 * number + text.charAt(i) - '0';
    }
    return number;
  }
}
