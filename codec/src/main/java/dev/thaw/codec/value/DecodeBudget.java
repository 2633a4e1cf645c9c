package dev.thaw.codec.value;

import java.math.BigDecimal;

/** Bounds the heap and stack that one key or value takes, whatever counts its bytes declare. */
public final class DecodeBudget {
  private static final int MAX_VALUES = 1_000_000;
  private static final int MAX_DEPTH = 100;
  private static final int MAX_CHARS = 32_000_000;

  private long values;
  private long chars;
  private int depth;

  public void spend(long count) {
    if (count < 0 || count > MAX_VALUES - values) {
      throw new BadRecordException("more than " + MAX_VALUES + " values");
    }
    values += count;
  }

  /** Charges for text that is not in the bytes, such as a schema's names or a number's zeros. */
  public void spendText(long length) {
    chars += length;
    if (chars > MAX_CHARS) {
      throw new BadRecordException("it stands for more than " + MAX_CHARS + " characters of text");
    }
  }

  /** Charges for the text of a scalar that was computed or came from the schema. */
  public Object generated(Object value) {
    if (value instanceof String text) {
      spendText(text.length());
    } else if (value instanceof BigDecimal decimal
        && Math.abs((long) decimal.scale()) > ValueShape.MAX_PRECISION) {
      spendText(ValueText.of(decimal).length());
    }
    return value;
  }

  public void descend() {
    if (depth >= MAX_DEPTH) {
      throw new BadRecordException("more than " + MAX_DEPTH + " levels of nesting");
    }
    depth++;
  }

  public void ascend() {
    depth--;
  }
}
