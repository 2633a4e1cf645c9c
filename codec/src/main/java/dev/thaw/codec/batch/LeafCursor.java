package dev.thaw.codec.batch;

import java.math.BigInteger;
import java.util.function.BooleanSupplier;

/** Steps through the slots of one primitive field, a page at a time. For one thread. */
public final class LeafCursor {
  public final LeafValues page;

  /** The next slot to read. It may be the page's end, and then the next read turns the page. */
  public int slot;

  private final BooleanSupplier nextPage;

  /** {@code nextPage} refills {@code page} with at least one slot, or returns false. */
  public LeafCursor(LeafValues page, BooleanSupplier nextPage) {
    this.page = page;
    this.nextPage = nextPage;
  }

  /** Makes a cursor over values that are all in memory. */
  public LeafCursor(LeafValues values) {
    this(values, () -> false);
  }

  /** Returns the definition level of the next slot, without stepping over it. */
  public int definition() {
    requireSlot();
    return page.definitions[slot];
  }

  public boolean isNull() {
    return definition() < page.maxDefinition;
  }

  /** Steps over the next slot and returns its value. A slice is valid until the next call. */
  public long take() {
    requireSlot();
    return page.values[slot++];
  }

  /** Like {@link #take}, for a float or a double. A float column may have been widened. */
  public double takeDouble() {
    long bits = take();
    return page.type == LeafType.FLOAT
        ? Float.intBitsToFloat((int) bits)
        : Double.longBitsToDouble(bits);
  }

  /** Like {@link #take}, for the digits of a decimal of any precision. */
  public BigInteger takeUnscaled() {
    long value = take();
    return page.type.hasSlices()
        ? new BigInteger(page.bytes, LeafValues.start(value), LeafValues.length(value))
        : BigInteger.valueOf(value);
  }

  /** Whether the next slot is another element of the current list at this level, or inside one. */
  public boolean continues(int repetition) {
    return hasSlot() && page.repetitions[slot] >= repetition;
  }

  /** Steps over that many slots. */
  public void skip(long slots) {
    for (long left = slots; left > 0; ) {
      requireSlot();
      int step = (int) Math.min(left, page.count - slot);
      slot += step;
      left -= step;
    }
  }

  public void skipRows(long rows) {
    if (page.maxRepetition == 0) {
      skip(rows);
      return;
    }
    for (long row = 0; row < rows; row++) {
      skipRow();
    }
  }

  public void skipRow() {
    do {
      take();
    } while (page.maxRepetition > 0 && continues(1));
  }

  private boolean hasSlot() {
    return slot < page.count || turnPage();
  }

  private boolean turnPage() {
    if (!nextPage.getAsBoolean()) {
      return false;
    }
    slot = 0;
    return true;
  }

  private void requireSlot() {
    if (slot >= page.count && !turnPage()) {
      throw new IllegalStateException("a column has fewer values than its rows need");
    }
  }
}
