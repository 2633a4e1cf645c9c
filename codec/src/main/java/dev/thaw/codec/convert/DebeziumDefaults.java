package dev.thaw.codec.convert;

import dev.thaw.codec.connect.ChangeEvent;
import dev.thaw.codec.connect.ConnectDecimals;
import dev.thaw.codec.connect.ConnectTimes;
import dev.thaw.codec.connect.WrittenValues;
import dev.thaw.codec.value.Invalid;
import dev.thaw.codec.value.Times;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Reads a column of a change event that has a declared type and no {@code format}, as Debezium
 * writes that type by default. What could be read in two ways is left for a format to settle.
 */
final class DebeziumDefaults {
  /** Text that another mode or a text column would have too: a number, hexadecimal or a word. */
  private static final Pattern ALSO_PLAIN =
      Pattern.compile("\\+?\\d+([eE]\\+?\\d+)?|[0-9a-f]+|[a-z]+");

  private static final long MILLIS_PER_DAY = 86_400_000;
  private static final long MYSQL_TIME_MICROS = 839 * 3600 * ConnectTimes.MICROS;

  /** PostgreSQL's timestamps are from 4713 BC to AD 294276, so no other count is milliseconds. */
  private static final long FIRST_MILLIS = -211_000_000_000_000L;

  private static final long LAST_MILLIS = 9_300_000_000_000_000L;

  private DebeziumDefaults() {}

  /** The value that it stands for, {@link Invalid}, or the value itself if nothing is known. */
  static Object decode(Object value, Type.PrimitiveType type, @Nullable Object whole) {
    boolean isCounted =
        WrittenValues.isInteger(value)
            && (type instanceof Types.DateType
                || type instanceof Types.TimeType
                || type instanceof Types.TimestampType);
    boolean isEncoded =
        value instanceof String
            && (type instanceof Types.DecimalType || type instanceof Types.BinaryType);
    boolean isScaled = ConnectDecimals.isVariableScale(value) && Cast.isNumber(type);
    ChangeEvent event = isCounted || isEncoded || isScaled ? ChangeEvent.of(whole) : null;
    if (event == null || !event.hasColumnValue(value)) {
      return value;
    } else if (isScaled) {
      return ConnectDecimals.ofVariableScale(value);
    } else if (isCounted) {
      return Objects.requireNonNullElse(time(((Number) value).longValue(), type, event), value);
    }
    // Under a schema, a string is text.
    return event.fields().isSchemaless() ? encoded((String) value, type) : value;
  }

  /** Whether it is just what an encoder would write for one or more bytes. */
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
    if (Cast.to(type, decoded, TimeFormat.AUTO) instanceof Invalid) {
      return text;
    }
    return ALSO_PLAIN.matcher(text).matches()
        ? new Invalid("may or may not be base64, so it needs a `format` of base64 or text")
        : decoded;
  }

  private static @Nullable Object time(long count, Type.PrimitiveType type, ChangeEvent event) {
    if (type instanceof Types.DateType) {
      return Times.date(count) instanceof LocalDate date ? date : null;
    } else if (type instanceof Types.TimeType) {
      return timeOfDay(count, event);
    }
    // Debezium counts milliseconds or microseconds, by the precision of the column.
    BigDecimal number = BigDecimal.valueOf(count);
    if (count == 0 || EpochUnit.MS.isLastDay(number)) {
      return EpochUnit.MS.instant(number);
    }
    boolean isMicros =
        (count < FIRST_MILLIS || count > LAST_MILLIS) && EpochUnit.guess(number).isEmpty();
    return isMicros && !ConnectTimes.isInfinite(count) ? EpochUnit.US.instant(number) : null;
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
