package dev.thaw.storage.condition;

import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The stored numbers of a column that pass a test. A test's answer changes only where the values
 * reach or pass one of its literals, and a binary search finds those places, so the test itself
 * stays the only definition of what passes.
 */
public final class NumberRanges {
  private final boolean isFraction;

  /** The least rank of each range, in order, and whether the range passes. */
  private final long[] starts;

  private final boolean[] passes;

  private NumberRanges(
      StoredColumn column, ValueTest test, boolean isFraction, long least, long greatest) {
    this.isFraction = isFraction;
    LongFunction<Object> valueOf =
        rank -> column.ofNumber(isFraction ? flipIfNegative(rank) : rank);
    this.starts =
        LongStream.concat(
                LongStream.of(least),
                test.literals().stream()
                    .flatMapToLong(
                        literal ->
                            Stream.of(Comparison.AT_LEAST, Comparison.GREATER)
                                .map(comparison -> new ValueTest.Compare(comparison, literal))
                                .mapToLong(
                                    reached ->
                                        first(
                                            least,
                                            greatest,
                                            rank -> reached.holds(valueOf.apply(rank))))))
            .sorted()
            .distinct()
            .toArray();
    this.passes = new boolean[starts.length];
    for (int i = 0; i < starts.length; i++) {
      passes[i] = test.holds(valueOf.apply(starts[i]));
    }
  }

  /** Returns nothing for a type whose values do not rise with their numbers. */
  public static Optional<NumberRanges> of(StoredColumn column, ValueTest test) {
    return switch (column.type().typeId()) {
      case FLOAT, DOUBLE ->
          Optional.of(
              new NumberRanges(
                  column, test, true, rankOf(Double.NEGATIVE_INFINITY), rankOf(Double.NaN)));
      case DATE ->
          Optional.of(new NumberRanges(column, test, false, Integer.MIN_VALUE, Integer.MAX_VALUE));
      case INTEGER, LONG, DECIMAL, TIMESTAMP ->
          Optional.of(new NumberRanges(column, test, false, Long.MIN_VALUE, Long.MAX_VALUE));
      default -> Optional.empty();
    };
  }

  /** Takes what {@link StoredColumn#ofNumber} takes. */
  public boolean contains(long stored) {
    long rank = isFraction ? rankOf(Double.longBitsToDouble(stored)) : stored;
    int range = 0;
    for (int i = 1; i < starts.length; i++) {
      range += rank >= starts[i] ? 1 : 0;
    }
    return passes[range];
  }

  /** Doubles are in the order of their ranks, and every NaN has the same, last one. */
  private static long rankOf(double value) {
    return flipIfNegative(Double.doubleToLongBits(value));
  }

  private static long flipIfNegative(long bits) {
    return bits ^ (bits >> 63 & Long.MAX_VALUE);
  }

  /**
   * Returns the first rank that has a property which all later ones have too, or else the greatest.
   */
  private static long first(long least, long greatest, LongPredicate has) {
    long low = least;
    long high = greatest;
    while (low < high) {
      long middle = low + ((high - low) >>> 1);
      if (has.test(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
}
