package dev.thaw.app.config;

import dev.thaw.codec.columns.convert.DeclaredType;
import dev.thaw.codec.columns.convert.FieldEncoding;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.value.ValueShape;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Reads the {@code type}, {@code format} and {@code zone} of an entry of {@code columns:}. */
final class DeclaredTypeSection {
  private static final Pattern DECIMAL =
      Pattern.compile("decimal\\s*\\(\\s*(\\d{1,2})\\s*,\\s*(\\d{1,2})\\s*\\)");
  private static final List<String> TYPES =
      List.of(
          "string",
          "boolean",
          "int",
          "long",
          "float",
          "double",
          "date",
          "time",
          "timestamp",
          "timestamptz",
          "uuid",
          "binary");
  static final String A_TYPE =
      "one of " + String.join(", ", TYPES) + " or decimal(P,S) with P up to 38";

  private DeclaredTypeSection() {}

  /** Returns empty unless the entry is the name of a type. */
  static Optional<DeclaredType> ofWord(YamlValue value) {
    return type(value).map(type -> new DeclaredType(type, TimeFormat.AUTO));
  }

  /** Returns the block's type, if it has one, and refuses unknown keys. */
  static Optional<DeclaredType> ofBlock(YamlValue value) {
    // The type comes first, since half a decimal would show as an unknown key.
    Optional<Type.PrimitiveType> type =
        Optional.ofNullable(value.entries().get("type"))
            .map(text -> type(text).orElseThrow(() -> text.expected(A_TYPE)));
    YamlBlock column = value.mapping("from", "type", "format", "zone");
    boolean isTime = type.filter(found -> found.toString().matches("date|time.*")).isPresent();
    Optional<FieldEncoding> encoding =
        column.get("format").flatMap(format -> type.flatMap(found -> encoding(format, found)));
    Optional<YamlValue> timeFormat = column.get("format").filter(format -> encoding.isEmpty());
    String needsTime = "needs a `type` of date, time, timestamp or timestamptz";
    if (!isTime && timeFormat.isPresent()) {
      throw timeFormat.get().error(needsTime + ". Other types take " + FieldEncoding.WORDS);
    } else if (!isTime && column.get("zone").isPresent()) {
      throw column.require("zone").error(needsTime);
    }
    TimeFormat times =
        timeFormat.map(format -> times(format, type.orElseThrow())).orElse(TimeFormat.AUTO);
    TimeFormat zoned = column.get("zone", zone -> times.in(zone(zone)), times);
    return type.map(found -> new DeclaredType(found, zoned, encoding));
  }

  private static Optional<FieldEncoding> encoding(YamlValue format, Type.PrimitiveType type) {
    try {
      return FieldEncoding.named(format.text(), type);
    } catch (IllegalArgumentException e) {
      throw format.error(String.valueOf(e.getMessage()));
    }
  }

  private static Optional<Type.PrimitiveType> type(YamlValue value) {
    String text = value.text().toLowerCase(Locale.ROOT);
    if (text.matches("decimal\\s*\\(\\s*\\d+")) {
      throw value.error("needs quotes inside { }, and a scale, as in \"decimal(12,2)\"");
    }
    Matcher decimal = DECIMAL.matcher(text);
    if (decimal.matches()) {
      int precision = Integer.parseInt(decimal.group(1));
      return Optional.of(ValueShape.decimal(precision, Integer.parseInt(decimal.group(2))).type())
          .filter(Types.DecimalType.class::isInstance);
    }
    return TYPES.contains(text) ? Optional.of(Types.fromPrimitiveString(text)) : Optional.empty();
  }

  private static TimeFormat times(YamlValue format, Type.PrimitiveType type) {
    try {
      return TimeFormat.of(format.text(), type);
    } catch (IllegalArgumentException | DateTimeException e) {
      throw format.error(
          "must be epoch-days, epoch-s, epoch-ms, epoch-us, epoch-ns, time-ms, time-us, time-ns or a pattern such as dd/MM/yyyy HH:mm. As a pattern, \"%s\" is wrong: %s"
              .formatted(format.text(), e.getMessage()));
    }
  }

  private static ZoneId zone(YamlValue zone) {
    try {
      return ZoneId.of(zone.text());
    } catch (DateTimeException e) {
      throw zone.expected("a time zone, such as Europe/Berlin or +01:00");
    }
  }
}
