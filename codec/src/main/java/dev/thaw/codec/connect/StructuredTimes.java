package dev.thaw.codec.connect;

import static java.util.stream.Collectors.toUnmodifiableSet;

import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.TimeValues;
import dev.thaw.codec.value.ValueText;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the structs of Debezium's {@code time.precision.mode=structured}. */
public final class StructuredTimes {
  private static final String[] UTC_FIELDS = {
    "year", "month", "day", "hour", "minute", "second", "nanos", "offsetSeconds"
  };
  static final Set<String> FIELDS =
      Stream.concat(Stream.of(UTC_FIELDS), Stream.of("zoneId", "specialValue", "precision"))
          .collect(toUnmodifiableSet());

  private StructuredTimes() {}

  /** Returns a date, a time or a timestamp, depending on the fields. Null for other structs. */
  public static @Nullable Object of(StructValue parts) {
    if (parts.size() == 0 || !FIELDS.containsAll(parts.names())) {
      return null;
    } else if (parts.get("specialValue") instanceof String special && !special.isEmpty()) {
      return TimeValues.OUT_OF_RANGE;
    }
    try {
      return parts.names().contains("year") ? dated(parts) : clock(parts);
    } catch (DateTimeException | ArithmeticException e) {
      // MySQL allows 0000-00-00 and 2024-02-31.
      return new InvalidValue("not a real date or time");
    }
  }

  /** Splits a date or a timestamp into its fields, in UTC. */
  public static StructValue partsOf(Instant instant) {
    OffsetDateTime time = instant.atOffset(ZoneOffset.UTC);
    return new StructValue(
        UTC_FIELDS,
        LongStream.of(
                time.getYear(),
                time.getMonthValue(),
                time.getDayOfMonth(),
                time.getHour(),
                time.getMinute(),
                time.getSecond(),
                time.getNano(),
                0)
            .boxed()
            .toArray());
  }

  private static Object dated(StructValue parts) {
    LocalDate date = LocalDate.of(part(parts, "year"), part(parts, "month"), part(parts, "day"));
    if (!parts.names().contains("hour")) {
      return TimeValues.date(date.toEpochDay());
    }
    LocalDateTime time = date.atTime(LocalTime.ofNanoOfDay(nanos(parts)));
    return parts.get("offsetSeconds") == null
        ? TimeValues.local(time.toEpochSecond(ZoneOffset.UTC), part(parts, "nanos"))
        : TimeValues.zoned(time.toEpochSecond(offset(parts)), part(parts, "nanos"));
  }

  private static Object clock(StructValue parts) {
    Object time = ConnectTimes.time(nanos(parts), TimeValues.NANOS_PER_SECOND);
    return parts.get("offsetSeconds") == null ? time : ValueText.of(time) + offset(parts);
  }

  private static long nanos(StructValue parts) {
    return Duration.ofHours(part(parts, "hour"))
        .plusMinutes(ChronoField.MINUTE_OF_HOUR.checkValidValue(part(parts, "minute")))
        .plusSeconds(ChronoField.SECOND_OF_MINUTE.checkValidValue(part(parts, "second")))
        .plusNanos(ChronoField.NANO_OF_SECOND.checkValidValue(part(parts, "nanos")))
        .toNanos();
  }

  private static ZoneOffset offset(StructValue parts) {
    return ZoneOffset.ofTotalSeconds(part(parts, "offsetSeconds"));
  }

  private static int part(StructValue parts, String name) {
    if (parts.get(name) instanceof Number number && WrittenValues.isInteger(number)) {
      return Math.toIntExact(number.longValue());
    }
    throw new DateTimeException("it has no " + name);
  }
}
