package dev.thaw.app.config;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** Points in time, as people type them. */
public final class TimeParser {
  public static final String EXAMPLE =
      "a date or a time, such as 2026-01-31 or 2026-01-31T08:00:00Z";

  private static final DateTimeFormatter FORMAT =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .appendPattern("uuuu-MM-dd")
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .appendPattern("[ ][XXX][XX][X]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private TimeParser() {}

  /** Without a zone it is UTC. */
  public static Optional<Instant> parse(String text) {
    try {
      TemporalAccessor parsed = FORMAT.parse(text.strip().replaceFirst("(?<=^.{10}) ", "T"));
      LocalTime time =
          Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT);
      ZoneOffset zone =
          Objects.requireNonNullElse(parsed.query(TemporalQueries.offset()), ZoneOffset.UTC);
      return Optional.of(LocalDate.from(parsed).atTime(time).toInstant(zone));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }
}
