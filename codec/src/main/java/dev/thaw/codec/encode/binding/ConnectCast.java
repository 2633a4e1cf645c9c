package dev.thaw.codec.encode.binding;

import static dev.thaw.codec.connect.ConnectTypes.CONNECT;
import static dev.thaw.codec.connect.ConnectTypes.DATA;
import static dev.thaw.codec.connect.ConnectTypes.TIME;

import dev.thaw.codec.connect.ConnectTypes;
import dev.thaw.codec.connect.StructuredTimes;
import dev.thaw.codec.value.StructValue;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.BitSet;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/**
 * Turns the meaning of one of Connect's or Debezium's logical types back into its written form, as
 * JSON would have it.
 */
public final class ConnectCast {
  private static final Pattern CLOCK =
      Pattern.compile("(-?)(\\d{2,3}):(\\d\\d):(\\d\\d(?:\\.\\d{1,9})?)");

  private ConnectCast() {}

  /** Returns null for an unknown logical type, or if the column holds the written form already. */
  public static @Nullable Function<Object, Object> of(
      String name, Map<String, String> parameters, SourceColumn source) {
    if (source.isUntyped() || source.type().isNestedType()) {
      return null;
    }
    ColumnCast to = new ColumnCast(source, name);
    long unit = ConnectTypes.unitsPerSecond(name);
    boolean isText = source.is(TypeID.STRING);
    boolean isTimestamp = source.is(TypeID.TIMESTAMP, TypeID.TIMESTAMP_NANO);
    return switch (name) {
      case CONNECT + "Time", TIME + "Time", TIME + "MicroTime", TIME + "NanoTime" ->
          isText || source.is(TypeID.TIME) ? sinceMidnight(to, unit) : null;
      case TIME + "MicroTimestamp", TIME + "NanoTimestamp" ->
          isTimestamp ? to.times().sinceEpoch(unit)::applyAsLong : null;
      case TIME + "MicroDuration", TIME + "NanoDuration" ->
          source.is(TypeID.DECIMAL)
              ? to.toDecimal().andThen(seconds -> count(to, seconds, unit))
              : null;
      case TIME + "IsoDate" -> source.is(TypeID.DATE) ? date -> date + "Z" : null;
      case TIME + "IsoTimestamp", TIME + "ZonedTimestamp" ->
          isTimestamp ? to.times().toInstant().andThen(Instant::toString) : null;
      case TIME + "StructuredDate",
          TIME + "StructuredTimestamp",
          TIME + "StructuredZonedTimestamp" ->
          isTimestamp || source.is(TypeID.DATE)
              ? to.times().toInstant().andThen(StructuredTimes::partsOf)
              : null;
      case CONNECT + "Decimal" -> decimal(to, ConnectTypes.number(parameters.get("scale")));
      case DATA + ConnectTypes.VARIABLE_SCALE -> to.toDecimal().andThen(ConnectCast::scaled);
      case DATA + "Bits" -> isText ? value -> bits(to, value) : null;
      default -> null;
    };
  }

  private static Function<Object, Object> sinceMidnight(ColumnCast to, long unit) {
    ToLongFunction<Object> withinDay = to.times().sinceMidnight(unit);
    return value -> {
      Matcher clock = CLOCK.matcher(value instanceof CharSequence text ? text : "");
      if (!clock.matches()) {
        return withinDay.applyAsLong(value);
      }
      long minutes = Long.parseLong(clock.group(2)) * 60 + Long.parseLong(clock.group(3));
      BigDecimal seconds = new BigDecimal(clock.group(4)).add(BigDecimal.valueOf(minutes * 60));
      return count(to, clock.group(1).isEmpty() ? seconds : seconds.negate(), unit);
    };
  }

  private static Object count(ColumnCast to, BigDecimal seconds, long unit) {
    return to.whole(seconds.multiply(BigDecimal.valueOf(unit)).setScale(0, RoundingMode.DOWN));
  }

  private static @Nullable Function<Object, Object> decimal(
      ColumnCast to, @Nullable Integer scale) {
    return scale == null || Math.abs(scale) > 1000 || to.source().is(TypeID.BINARY, TypeID.FIXED)
        ? null
        : to.toDecimal(Integer.MAX_VALUE, scale).andThen(ConnectCast::unscaled);
  }

  private static Object scaled(BigDecimal number) {
    return new StructValue(
        new String[] {"scale", "value"}, new Object[] {(long) number.scale(), unscaled(number)});
  }

  private static String unscaled(BigDecimal number) {
    return PlainText.of(number.unscaledValue().toByteArray());
  }

  private static Object bits(ColumnCast to, Object value) {
    String digits = value.toString();
    to.check(digits.matches("[01]*"));
    BitSet bits = new BitSet();
    for (int i = 0; i < digits.length(); i++) {
      bits.set(digits.length() - 1 - i, digits.charAt(i) == '1');
    }
    return PlainText.of(bits.toByteArray());
  }
}
