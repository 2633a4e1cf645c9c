package dev.thaw.app.config;

import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Optional;
import org.apache.iceberg.types.Types;

/** Parses a time in the config or in an option, with the parser of {@code timestamptz} columns. */
public final class TimeParser {
  public static final String EXAMPLE =
      "a date or a time, such as 2026-01-31 or 2026-01-31T08:00:00Z";

  private TimeParser() {}

  /** A time without a zone is in UTC. */
  public static Optional<Instant> parse(String text) {
    // A column also takes a bare number as an epoch time, which would misread a year such as 2026.
    return text.strip().matches("\\d{4}-.*")
            && ValueCast.to(Types.TimestampType.withZone(), text, TimeFormat.AUTO)
                instanceof OffsetDateTime time
        ? Optional.of(time.toInstant())
        : Optional.empty();
  }
}
