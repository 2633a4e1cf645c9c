package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafType;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.record.BytesRef;
import org.jspecify.annotations.Nullable;

/** Gives the values of a Kafka column as a record has them, from a cursor or from statistics. */
final class ColumnCursor {
  private final BytesRef value = new BytesRef();
  private final int elementLevel;

  /** This is null if the values are known without reading: next, next + step, and so on. */
  private final @Nullable LeafCursor slots;

  private final long step;
  private long next;

  private ColumnCursor(@Nullable LeafCursor slots, int elementLevel, long first, long step) {
    this.slots = slots;
    this.elementLevel = elementLevel;
    this.next = first;
    this.step = step;
  }

  static ColumnCursor over(LeafColumn leaf, LeafCursor slots) {
    return new ColumnCursor(slots, leaf.elementLevel(), 0, 0);
  }

  static ColumnCursor counting(long first, long step) {
    return new ColumnCursor(null, 0, first, step);
  }

  /** Stands in for a column that the table does not have. */
  static ColumnCursor nulls() {
    return counting(PageReader.NULL, 0);
  }

  boolean isBinary() {
    return slots != null && slots.page.type == LeafType.BINARY;
  }

  /** A null is -1, as in Kafka. */
  long nextNumber() {
    if (slots == null) {
      next += step;
      return next - step;
    }
    return slots.take();
  }

  /** Steps over that many rows of a column that is in no list. */
  void skip(long rows) {
    if (slots == null) {
      next += rows * step;
    } else {
      slots.skip(rows);
    }
  }

  /** The result is valid until the next call on this cursor. */
  BytesRef nextBytes() {
    if (slots == null) {
      return value;
    }
    long slice = slots.take();
    return value.set(slots.page.bytes, LeafValues.start(slice), LeafValues.length(slice));
  }

  /** Steps over the next row if its list is empty or null. */
  boolean skipEmptyList() {
    if (slots == null) {
      return true;
    } else if (slots.definition() >= elementLevel) {
      return false;
    }
    slots.slot++;
    return true;
  }

  /** Whether the next value belongs to the same row as the last. */
  boolean listContinues() {
    return slots != null && slots.continues(1);
  }
}
