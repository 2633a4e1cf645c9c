package dev.thaw.storage.condition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a condition asks of one {@linkplain SqlValues value}. A test that SQL calls unknown fails.
 */
public sealed interface ValueTest permits ValueTest.IsNull, ValueTest.Compare, ListTest, LikeTest {
  boolean holds(@Nullable Object value);

  /** Whether some value from {@code min} to {@code max} may pass. */
  boolean mayHold(Object min, Object max);

  default List<Literal> literals() {
    return List.of();
  }

  /** Whether a value passes only if it equals one of the literals, so that a Bloom filter helps. */
  default boolean isEquality() {
    return false;
  }

  /** Throws unless values like this one can be tested. */
  default void requireFit(FieldName field, Object example) {
    for (Literal literal : literals()) {
      if (literal.formFor(example) == null) {
        throw new ConditionException(
            literal.position(),
            "%s is %s, and cannot be compared with %s"
                .formatted(field, SqlValues.kindOf(example), literal.written()));
      }
    }
  }

  /** {@code IS NULL}, or {@code IS NOT NULL}. */
  record IsNull(boolean isNegated) implements ValueTest {
    @Override
    public boolean holds(@Nullable Object value) {
      return isNegated ? value != null && !SqlValues.UNREADABLE.equals(value) : value == null;
    }

    @Override
    public boolean mayHold(Object min, Object max) {
      return isNegated;
    }
  }

  /** A comparison with a literal on its right. */
  record Compare(Comparison comparison, Literal literal) implements ValueTest {
    @Override
    public boolean holds(@Nullable Object value) {
      return value != null && comparison.holds(value, literal.formFor(value));
    }

    @Override
    public boolean mayHold(Object min, Object max) {
      Object wanted = literal.formFor(min);
      return switch (comparison) {
            case EQUAL ->
                Comparison.AT_MOST.holds(min, wanted) && Comparison.AT_LEAST.holds(max, wanted);
            case UNEQUAL -> holds(min) || holds(max);
            case LESS, AT_MOST -> holds(min);
            // Statistics leave out NaN, which is greater than any number.
            case GREATER, AT_LEAST -> holds(max) || SqlValues.isBinaryFraction(max);
          }
          || (comparison == Comparison.UNEQUAL && SqlValues.isBinaryFraction(max));
    }

    @Override
    public List<Literal> literals() {
      return List.of(literal);
    }

    @Override
    public boolean isEquality() {
      return comparison == Comparison.EQUAL;
    }
  }
}
