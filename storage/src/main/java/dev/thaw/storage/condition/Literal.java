package dev.thaw.storage.condition;

import dev.thaw.codec.columns.convert.NumberParser;
import dev.thaw.codec.columns.convert.TimeFormat;
import dev.thaw.codec.columns.convert.ValueCast;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StrictUuids;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A constant of a condition. As in SQL, quoted text takes the type of what it is compared with, so
 * it is converted to each type once.
 *
 * @param written how the condition spells it
 * @param forms by the class of a {@linkplain SqlValues value}, what such a value is compared with
 */
public record Literal(String written, int position, Map<Class<?>, Object> forms) {
  public static Literal of(Object value) {
    return of(value, value.toString(), 0);
  }

  /** {@code value} is a string, a {@code BigDecimal}, or a value as {@link SqlValues} has them. */
  static Literal of(Object value, String written, int position) {
    Map<Class<?>, Object> forms = new HashMap<>();
    if (value instanceof String text) {
      Stream.<@Nullable Object>of(
              SqlValues.of(text),
              NumberParser.of(text),
              SqlValues.timeOf(text),
              text.contains(":") ? ValueCast.to(Types.TimeType.get(), text, TimeFormat.AUTO) : null,
              ValueCast.to(Types.BooleanType.get(), text, TimeFormat.AUTO),
              StrictUuids.of(text))
          .filter(Objects::nonNull)
          .filter(form -> !(form instanceof InvalidValue))
          .forEach(form -> add(forms, form));
    } else {
      add(forms, value);
    }
    return new Literal(written, position, Map.copyOf(forms));
  }

  /** Returns what to compare that value with, or null if the literal can be no such value. */
  public @Nullable Object formFor(Object value) {
    return forms.get(kindOf(value));
  }

  public boolean canBeTime() {
    return forms.containsKey(Instant.class);
  }

  static Class<?> kindOf(Object value) {
    return value instanceof ByteBuffer ? ByteBuffer.class : value.getClass();
  }

  private static void add(Map<Class<?>, Object> forms, Object form) {
    forms.put(kindOf(form), form);
    if (form instanceof BigDecimal number) {
      boolean isWhole = number.compareTo(BigDecimal.valueOf(number.longValue())) == 0;
      forms.put(Long.class, isWhole ? (Object) number.longValue() : number);
      forms.put(Double.class, number.doubleValue());
      forms.put(Float.class, number.floatValue());
    }
  }
}
