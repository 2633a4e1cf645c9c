package dev.thaw.codec.columns.convert;

import dev.thaw.codec.connect.BitString;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.ValueText;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Finds the number in a value. */
public final class NumberParser {
  /** This is more than any double needs. Rescaling 1e999999999 would fill the heap. */
  private static final int MAX_DIGITS = 1000;

  private NumberParser() {}

  /** Returns null unless the value is a finite number of a sane size, or the text of one. */
  public static @Nullable BigDecimal of(Object value) {
    if (value instanceof Long || value instanceof Integer) {
      return BigDecimal.valueOf(((Number) value).longValue());
    }
    if (value instanceof BitString bits) {
      return bits.number().bitLength() <= MAX_DIGITS ? new BigDecimal(bits.number()) : null;
    }
    if (!(value instanceof Number || value instanceof JsonNumber || value instanceof String)) {
      return null;
    }
    String text = ValueText.of(value).strip();
    try {
      BigDecimal number = text.length() <= MAX_DIGITS ? new BigDecimal(text) : null;
      return number != null && Math.abs((long) number.scale()) <= MAX_DIGITS ? number : null;
    } catch (NumberFormatException e) {
      return null;
    }
  }
}
