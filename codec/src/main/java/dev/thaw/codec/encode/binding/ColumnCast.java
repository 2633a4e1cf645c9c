package dev.thaw.codec.encode.binding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Type.TypeID.BINARY;
import static org.apache.iceberg.types.Type.TypeID.BOOLEAN;
import static org.apache.iceberg.types.Type.TypeID.DATE;
import static org.apache.iceberg.types.Type.TypeID.DECIMAL;
import static org.apache.iceberg.types.Type.TypeID.DOUBLE;
import static org.apache.iceberg.types.Type.TypeID.FIXED;
import static org.apache.iceberg.types.Type.TypeID.FLOAT;
import static org.apache.iceberg.types.Type.TypeID.INTEGER;
import static org.apache.iceberg.types.Type.TypeID.LONG;
import static org.apache.iceberg.types.Type.TypeID.STRING;
import static org.apache.iceberg.types.Type.TypeID.TIME;
import static org.apache.iceberg.types.Type.TypeID.TIMESTAMP;
import static org.apache.iceberg.types.Type.TypeID.TIMESTAMP_NANO;

import dev.thaw.codec.columns.convert.NumberParser;
import dev.thaw.codec.value.StrictUtf8;
import dev.thaw.codec.value.StrictUuids;
import dev.thaw.codec.value.StructValue;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * Converts a column's values to a schema's type. Each method throws {@link MismatchException} if no
 * value could be converted, and the function that it returns throws for one that cannot.
 *
 * @param target the schema's type, for messages
 */
public record ColumnCast(SourceColumn source, String target) {
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  public Predicate<Object> toBoolean() {
    expect(BOOLEAN);
    // The keys of a map in JSON are text.
    return value -> value.equals("true") || (!value.equals("false") && as(Boolean.class, value));
  }

  /** Counts times as Kafka Connect does, except that a time of day in 64 bits is microseconds. */
  public ToLongFunction<Object> toLong(long min, long max) {
    ToLongFunction<Object> whole;
    if (source.is(DATE)) {
      whole = times().toDays();
    } else if (source.is(TIME)) {
      whole = times().sinceMidnight(max == Long.MAX_VALUE ? 1_000_000 : 1000);
    } else if (source.is(TIMESTAMP, TIMESTAMP_NANO) && max == Long.MAX_VALUE) {
      whole = times().sinceEpoch(1000);
    } else {
      expect(INTEGER, LONG, FLOAT, DOUBLE, DECIMAL);
      whole = this::whole;
    }
    return value -> {
      long number = whole.applyAsLong(value);
      check(number >= min && number <= max);
      return number;
    };
  }

  public ToLongFunction<Object> toLong() {
    return toLong(Long.MIN_VALUE, Long.MAX_VALUE);
  }

  public ToLongFunction<Object> toInt() {
    return toLong(Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  public ToDoubleFunction<Object> toDouble() {
    expect(INTEGER, LONG, FLOAT, DOUBLE, DECIMAL);
    return value -> {
      if (value instanceof Number number) {
        return number.doubleValue();
      }
      return value instanceof String text && NOT_FINITE.contains(text)
          ? Double.parseDouble(text)
          : number(value).doubleValue();
    };
  }

  /** Rounds, since a column may have been widened, but never to infinity. */
  public Function<Object, Float> toFloat() {
    ToDoubleFunction<Object> wide = toDouble();
    return value -> {
      double number = wide.applyAsDouble(value);
      check(Float.isFinite((float) number) == Double.isFinite(number));
      return (float) number;
    };
  }

  public Function<Object, BigDecimal> toDecimal() {
    expect(INTEGER, LONG, FLOAT, DOUBLE, DECIMAL, STRING);
    return this::number;
  }

  /** Refuses a number that would need rounding. */
  public Function<Object, BigDecimal> toDecimal(int precision, int scale) {
    return toDecimal()
        .andThen(
            number -> {
              BigDecimal scaled = number.setScale(scale, RoundingMode.DOWN);
              check(scaled.precision() <= precision && scaled.compareTo(number) == 0);
              return scaled;
            });
  }

  public Function<Object, String> toText() {
    if (source.is(BINARY, FIXED)) {
      return value -> {
        byte[] bytes = PlainText.bytesOf(value);
        return as(String.class, StrictUtf8.decode(bytes, 0, bytes.length));
      };
    } else if (source.type().isNestedType()) {
      throw wrongType();
    }
    return PlainText::of;
  }

  public Function<Object, byte[]> toBytes() {
    expect(BINARY, FIXED, STRING, TypeID.UUID);
    return value -> {
      if (value instanceof UUID uuid) {
        return UUIDUtil.convert(uuid);
      } else if (value instanceof CharSequence text) {
        return source.isUntyped() ? base64(text.toString()) : text.toString().getBytes(UTF_8);
      }
      check(value instanceof ByteBuffer || value instanceof byte[]);
      return PlainText.bytesOf(value);
    };
  }

  public Function<Object, UUID> toUuid() {
    expect(TypeID.UUID, STRING, BINARY, FIXED);
    return value ->
        as(
            UUID.class,
            StrictUuids.of(value instanceof byte[] fixed ? ByteBuffer.wrap(fixed) : value));
  }

  public Function<Object, List<?>> toList() {
    expect(TypeID.LIST);
    return value -> as(List.class, value);
  }

  public Function<Object, Map<?, ?>> toMap() {
    expect(TypeID.MAP);
    return value -> value instanceof StructValue object ? object.asMap() : as(Map.class, value);
  }

  public TimeCast times() {
    return new TimeCast(this);
  }

  /** Throws unless the column has one of the types, or is untyped and may hold anything. */
  public void expect(TypeID... types) {
    if (!source.is(types) && !source.isUntyped()) {
      throw wrongType();
    }
  }

  public <T> T as(Class<T> kind, @Nullable Object value) {
    if (value == null || !kind.isInstance(value)) {
      throw value == null ? nullValue() : wrongValue();
    }
    return kind.cast(value);
  }

  public void check(boolean fits) {
    if (!fits) {
      throw wrongValue();
    }
  }

  public MismatchException wrongType() {
    return MismatchException.ofSchema(
        "%s is of type %s, which does not fit the schema's %s"
            .formatted(source, source.typeName(), target));
  }

  public MismatchException wrongValue() {
    return MismatchException.ofSchema(
        "a value of %s does not fit the schema's %s".formatted(source, target));
  }

  public MismatchException nullValue() {
    return MismatchException.ofSchema(
        "%s has a null, which the schema's %s cannot hold".formatted(source, target));
  }

  long whole(Object value) {
    if (value instanceof Long || value instanceof Integer) {
      return ((Number) value).longValue();
    }
    try {
      return number(value).longValueExact();
    } catch (ArithmeticException e) {
      throw wrongValue();
    }
  }

  private BigDecimal number(Object value) {
    BigDecimal number =
        value instanceof BigDecimal exact ? exact : NumberParser.of(PlainText.of(value));
    if (number == null) {
      throw wrongValue();
    }
    return number;
  }

  private byte[] base64(String text) {
    try {
      return Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      throw wrongValue();
    }
  }
}
