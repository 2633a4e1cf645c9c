package dev.thaw.codec.connect;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives an interval in seconds, however Debezium wrote it. */
public final class IntervalSeconds {
  /** Protobuf's durations have the same shape. */
  static final ValueShape SHAPE = ValueShape.decimal(21, 9);

  private static final InvalidValue NOT_AN_INTERVAL = new InvalidValue("not an interval");
  private static final Pattern ISO =
      Pattern.compile(
          "P(?=.)(?:#Y)?(?:#M)?(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?"
              .replace("#", "(-?\\d{1,19}(?:\\.\\d{1,9})?)"));
  private static final List<String> PARTS =
      List.of("years", "months", "days", "hours", "minutes", "seconds", "nanos");

  /** As in PostgreSQL's EXTRACT, a year has 365.25 days and a month has 30. */
  private static final List<BigDecimal> SECONDS =
      Stream.of("31557600", "2592000", "86400", "3600", "60", "1", "1e-9")
          .map(BigDecimal::new)
          .toList();

  private IntervalSeconds() {}

  /** Reads microseconds, ISO 8601 or a struct of parts, or returns an {@link InvalidValue}. */
  public static Object of(Object value) {
    if (WrittenValues.isInteger(value)) {
      return BigDecimal.valueOf(((Number) value).longValue(), 6);
    }
    List<BigDecimal> parts = new ArrayList<>();
    Matcher iso = ISO.matcher(value instanceof String text ? text : "");
    if (iso.matches()) {
      for (int i = 1; i <= iso.groupCount(); i++) {
        parts.add(new BigDecimal(Objects.requireNonNullElse(iso.group(i), "0")));
      }
    } else if (value instanceof StructValue struct
        && PARTS.stream().map(struct::get).allMatch(WrittenValues::isInteger)) {
      PARTS.forEach(name -> parts.add(new BigDecimal(String.valueOf(struct.get(name)))));
    } else {
      return NOT_AN_INTERVAL;
    }
    return IntStream.range(0, parts.size())
        .mapToObj(i -> parts.get(i).multiply(SECONDS.get(i)))
        .reduce(BigDecimal.ZERO, BigDecimal::add);
  }
}
