package dev.thaw.codec.value;

/** What one key or value may take of heap and stack, whatever counts its bytes declare. */
public final class Budget {
  private static final int MAX_VALUES = 1_000_000;
  private static final int MAX_DEPTH = 100;

  private long values;
  private int depth;

  public void spend(long count) {
    if (count < 0 || count > MAX_VALUES - values) {
      throw new BadRecordException("more than " + MAX_VALUES + " values");
    }
    values += count;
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
