package dev.thaw.codec.columns.convert;

import dev.thaw.codec.connect.ChangeEvent;
import dev.thaw.codec.connect.ConnectDecimals;
import dev.thaw.codec.connect.ConnectTimes;
import dev.thaw.codec.connect.WrittenValues;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.TimeValues;
import dev.thaw.codec.value.ValueShape;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.temporal.ValueRange;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column of a change event that has a declared type and no {@code format}, as Debezium
 * writes that type by default. A value that could be read in two ways needs a format.
 */
final class DebeziumDefaults {
  /**
   * Matches base64 that could also be plain text: a number, hexadecimal, a word, or a usual name
   * for a missing number. Four letters with a capital do not count as a word, because that is how
   * one in seven decimals of three bytes is encoded.
   */
  private static final Pattern ALSO_PLAIN =
      Pattern.compile(
          "\\+?\\d+([eE]\\+?\\d+)?|[0-9a-f]+|[a-z]+|(?=.{8})(?:[A-Z]+|[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*+)"
              + "|(?i:null|none|void|free|true|infinity|[+sq](?:inf|nan))");

  /** These databases have at most six fractional digits, and never count nanoseconds. */
  private static final Set<String> WITHOUT_NANOS = Set.of("postgresql", "mysql", "mariadb");

  private static final InvalidValue UNKNOWN_UNIT =
      new InvalidValue(
          "its unit is unclear, so it needs a `format`, such as epoch-ms, epoch-us or epoch-s");

  private static final long MILLIS_PER_DAY = 86_400_000;
  private static final long MYSQL_TIME_MICROS = 839 * 3600 * ConnectTimes.MICROS;

  /** PostgreSQL's timestamps start in 4713 BC, so no lower count is milliseconds. */
  private static final long FIRST_MILLIS = -211_000_000_000_000L;

  /** A higher count is as likely to be microseconds in February 1970 as milliseconds. */
  private static final long END_OF_LIKELY_MILLIS =
      Instant.parse("2101-01-01T00:00:00Z").toEpochMilli();

  /** Databases mark "never" with days of 9999, which the next finer unit would put in 1978. */
  private static final ValueRange LAST_YEAR_MILLIS =
      ValueRange.of(
          Instant.parse("9999-01-01T00:00:00Z").toEpochMilli(),
          Instant.parse("9999-12-31T23:59:59.999Z").toEpochMilli());

  private DebeziumDefaults() {}

  /**
   * Returns what the value stands for, {@link InvalidValue}, or the value if no default applies.
   */
  static Object decode(
      Object value, Type.PrimitiveType type, @Nullable Object whole, List<Object> path) {
    boolean isCounted =
        WrittenValues.isInteger(value)
            && (type instanceof Types.DateType
                || type instanceof Types.TimeType
                || type instanceof Types.TimestampType);
    boolean isEncoded =
        value instanceof String
            && (type instanceof Types.DecimalType || type instanceof Types.BinaryType);
    boolean isScaled = ConnectDecimals.isVariableScale(value) && ValueCast.isNumber(type);
    ChangeEvent event = isCounted || isEncoded || isScaled ? ChangeEvent.of(whole) : null;
    if (event == null || !event.isColumn(path)) {
      return value;
    } else if (isScaled) {
      return ConnectDecimals.ofVariableScale(value);
    } else if (isCounted) {
      return Objects.requireNonNullElse(time(((Number) value).longValue(), type, event), value);
    }
    // Under a schema, a string is text.
    return event.fields().isSchemaless() ? encoded((String) value, type) : value;
  }

  /** Whether the value is exactly what a base64 encoder would write for one or more bytes. */
  static boolean isBase64(Object value) {
    byte[] bytes = value instanceof String text ? WrittenValues.base64(text) : null;
    return bytes != null
        && bytes.length > 0
        && Base64.getEncoder().encodeToString(bytes).equals(value);
  }

  private static Object encoded(String text, Type.PrimitiveType type) {
    if (!isBase64(text)) {
      return text;
    }
    Object decoded = FieldEncoding.base64(text, type);
    if (ValueCast.to(type, decoded, TimeFormat.AUTO) instanceof InvalidValue) {
      return text;
    }
    return ALSO_PLAIN.matcher(text).matches()
        ? new InvalidValue("may or may not be base64, so it needs a `format` of base64 or text")
        : decoded;
  }

  private static @Nullable Object time(long count, Type.PrimitiveType type, ChangeEvent event) {
    if (ConnectTimes.isInfinite(count)) {
      return TimeValues.OUT_OF_RANGE;
    } else if (type.equals(ValueShape.TIMESTAMPTZ.type())
        && EpochUnit.guess(BigDecimal.valueOf(count)).equals(Optional.of(EpochUnit.S))) {
      // Debezium sends a zoned time as text, so this is an integer column.
      return null;
    } else if (type instanceof Types.TimestampType) {
      return instant(count, event);
    }
    Object own = type instanceof Types.DateType ? TimeValues.date(count) : timeOfDay(count, event);
    if (own != null && !(own instanceof InvalidValue)) {
      return own;
    }
    // A date or a time may also be declared over a timestamp.
    return count != ConnectTimes.INFINITE_DAY
            && EpochUnit.guess(BigDecimal.valueOf(count)).isPresent()
        ? instant(count, event)
        : null;
  }

  /** Guesses the unit, which depends on a precision that the event does not state. */
  private static Object instant(long count, ChangeEvent event) {
    BigDecimal number = BigDecimal.valueOf(count);
    if (count == 0 || EpochUnit.MS.isLastDay(number)) {
      return EpochUnit.MS.instant(number);
    }
    EpochUnit likely = EpochUnit.guess(number).orElse(null);
    if (likely == EpochUnit.MS && count < END_OF_LIKELY_MILLIS) {
      return EpochUnit.MS.instant(number);
    } else if (likely == EpochUnit.NS && !WITHOUT_NANOS.contains(event.connector())) {
      return LAST_YEAR_MILLIS.isValidValue(count / 1000)
          ? UNKNOWN_UNIT
          : EpochUnit.NS.instant(number);
    }
    boolean isMicros =
        count < FIRST_MILLIS
            || (likely == EpochUnit.US && !LAST_YEAR_MILLIS.isValidValue(count))
            || (count > LAST_YEAR_MILLIS.getMaximum()
                && count / 1000 <= LAST_YEAR_MILLIS.getMaximum());
    return isMicros ? EpochUnit.US.instant(number) : UNKNOWN_UNIT;
  }

  private static @Nullable Object timeOfDay(long count, ChangeEvent event) {
    boolean isAlwaysMicros = List.of("mysql", "mariadb").contains(event.connector());
    boolean isMicros =
        isAlwaysMicros
            ? count > -MYSQL_TIME_MICROS && count < MYSQL_TIME_MICROS
            : count == 0 || (count > MILLIS_PER_DAY && count <= MILLIS_PER_DAY * 1000);
    return isMicros ? ConnectTimes.time(count, ConnectTimes.MICROS) : null;
  }
}
