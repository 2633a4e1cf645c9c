package dev.thaw.storage.index;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The least and greatest value of a column, both inclusive. Without statistics, anything. */
public record Bounds(long min, long max) {
  public static final Bounds UNKNOWN = new Bounds(Long.MIN_VALUE, Long.MAX_VALUE);

  /**
   * Reads the little-endian ints or longs that both Iceberg and Parquet use for statistics. Those
   * of unsigned numbers can come out the wrong way round, and then say nothing.
   */
  public static Bounds of(@Nullable ByteBuffer min, @Nullable ByteBuffer max) {
    return min == null || max == null || number(min) > number(max)
        ? UNKNOWN
        : new Bounds(number(min), number(max));
  }

  public static long number(ByteBuffer bytes) {
    ByteBuffer value = bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    return value.remaining() == Integer.BYTES ? value.getInt() : value.getLong();
  }

  public boolean contains(long value) {
    return min <= value && value <= max;
  }

  public boolean overlaps(Bounds other) {
    return min <= other.max && other.min <= max;
  }

  public boolean isEmpty() {
    return min > max;
  }

  public boolean isSingle() {
    return min == max;
  }

  /** Times in another unit as milliseconds. The unit 0 is one that is not known. */
  public Bounds inMillis(long ticksPerMilli) {
    return ticksPerMilli == 0
        ? UNKNOWN
        : new Bounds(
            /* min= */ Math.floorDiv(min, ticksPerMilli),
            /* max= */ Math.floorDiv(max, ticksPerMilli));
  }

  /** The tighter of two bounds on the same values. */
  public Bounds within(Bounds other) {
    return new Bounds(/* min= */ Math.max(min, other.min), /* max= */ Math.min(max, other.max));
  }
}
