package dev.thaw.storage.record;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The least and the greatest value of a column, both inclusive. */
public record ColumnBounds(long min, long max) {
  public static final ColumnBounds UNKNOWN = new ColumnBounds(Long.MIN_VALUE, Long.MAX_VALUE);

  /**
   * Reads the little-endian ints or longs that both Iceberg and Parquet use for statistics. Those
   * of unsigned numbers can come out the wrong way round, and then say nothing.
   */
  public static ColumnBounds of(@Nullable ByteBuffer min, @Nullable ByteBuffer max) {
    return min == null || max == null || number(min) > number(max)
        ? UNKNOWN
        : new ColumnBounds(number(min), number(max));
  }

  public static long number(ByteBuffer bytes) {
    ByteBuffer value = bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    return value.remaining() == Integer.BYTES ? value.getInt() : value.getLong();
  }

  public boolean contains(long value) {
    return min <= value && value <= max;
  }

  public boolean overlaps(ColumnBounds other) {
    return min <= other.max && other.min <= max;
  }

  public boolean isEmpty() {
    return min > max;
  }

  public boolean isSingle() {
    return min == max;
  }

  /** Converts times to milliseconds. A unit of 0 means that the unit is not known. */
  public ColumnBounds inMillis(long ticksPerMilli) {
    return ticksPerMilli == 0
        ? UNKNOWN
        : new ColumnBounds(
            /* min= */ Math.floorDiv(min, ticksPerMilli),
            /* max= */ Math.floorDiv(max, ticksPerMilli));
  }

  /** Returns the narrowest bounds that hold both. */
  public ColumnBounds enclosing(ColumnBounds other) {
    return new ColumnBounds(
        /* min= */ Math.min(min, other.min), /* max= */ Math.max(max, other.max));
  }

  /** Returns the tighter of two bounds on the same values. */
  public ColumnBounds within(ColumnBounds other) {
    return new ColumnBounds(
        /* min= */ Math.max(min, other.min), /* max= */ Math.min(max, other.max));
  }
}
