package dev.thaw.storage.table.write;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;

/** Moves one leaf's slots from a stored row group to a batch, a row at a time. */
final class LeafMover {
  /**
   * Slots that share a value count its bytes once in the batch, but a page without a dictionary
   * holds them for each slot. Only short values are therefore shared, and forms, whose column never
   * gives up its dictionary.
   */
  private static final int MAX_SHARED_BYTES = 64;

  private final LeafCursor from;
  private final LeafValues to;
  private final int maxSharedBytes;
  private final int lift;

  /** The slice that the slot before had in the cursor's page, or -1 if it is not shared. */
  private long lastSlice = -1;

  /** {@code lift} is the number of optional structs that the leaf is in only in the file. */
  LeafMover(LeafCursor from, LeafValues to, boolean isForm, int lift) {
    this.lift = lift;
    this.from = from;
    this.to = to;
    this.maxSharedBytes = isForm ? Integer.MAX_VALUE : MAX_SHARED_BYTES;
  }

  /** Whether the stored slots mean in the batch what they do in the file. */
  boolean isExact() {
    LeafValues stored = from.page;
    return stored.type == to.type
        && stored.fixedLength == to.fixedLength
        && stored.maxDefinition == to.maxDefinition + lift
        && stored.maxRepetition == to.maxRepetition;
  }

  void moveRow() {
    moveSlot(0);
    while (to.maxRepetition > 0 && from.continues(1)) {
      moveSlot(from.page.repetitions[from.slot]);
    }
  }

  void skipRows(long rows) {
    if (rows > 0) {
      from.skipRows(rows);
      lastSlice = -1;
    }
  }

  boolean isAtEnd() {
    return !from.continues(0);
  }

  private void moveSlot(int repetition) {
    int definition = Math.max(0, from.definition() - lift);
    boolean isSamePage = from.slot > 0;
    long value = from.take();
    if (definition < to.maxDefinition) {
      to.addNull(definition, repetition);
      lastSlice = -1;
    } else if (!to.type.hasSlices()) {
      to.add(repetition, value);
    } else if (value == lastSlice && isSamePage && to.count > 0) {
      to.add(repetition, to.values[to.count - 1]);
    } else {
      to.addBytes(repetition, from.page.bytes, LeafValues.start(value), LeafValues.length(value));
      lastSlice = LeafValues.length(value) <= maxSharedBytes ? value : -1;
    }
  }
}
