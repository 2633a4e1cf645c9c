package dev.thaw.storage.condition;

import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A parsed {@code where}. The parser has moved each {@code NOT} down into the tests. SQL's
 * "unknown" then acts as false at every level, so a condition has SQL's meaning for nulls with only
 * two truth values. Iceberg's expressions do not, and have no {@code LIKE}, map keys or pairs of
 * columns.
 */
public sealed interface Condition {

  /** {@code AND}. */
  record All(List<Condition> parts) implements Condition {}

  /** {@code OR}. */
  record Any(List<Condition> parts) implements Condition {}

  /** A test of one field. */
  record Test(FieldName field, ValueTest test) implements Condition {}

  /** A comparison of two fields. */
  record Pair(FieldName left, Comparison comparison, FieldName right) implements Condition {}

  /** Returns the condition that every record meets, or the one that none does. */
  static Condition constant(boolean holds) {
    return holds ? new All(List.of()) : new Any(List.of());
  }

  static Condition comparing(FieldName field, Comparison comparison, Object value) {
    return new Test(field, new ValueTest.Compare(comparison, Literal.of(value)));
  }

  /** {@code values} gives each field as {@link SqlValues} has it. */
  default boolean holds(Function<FieldName, @Nullable Object> values) {
    return passes(
        test -> test.test.holds(values.apply(test.field)),
        pair -> pair.comparison.holds(values.apply(pair.left), values.apply(pair.right)));
  }

  /** Whether some row may match, given whether each test may hold for some row. */
  default boolean mayHold(Predicate<Test> tests) {
    return passes(tests, pair -> true);
  }

  /** Returns the conditions that must all hold. */
  default List<Condition> conjuncts() {
    return this instanceof All all
        ? all.parts.stream().flatMap(part -> part.conjuncts().stream()).toList()
        : List.of(this);
  }

  default List<Test> tests() {
    return leaves().filter(Test.class::isInstance).map(Test.class::cast).toList();
  }

  default List<FieldName> fields() {
    return leaves()
        .flatMap(
            leaf ->
                leaf instanceof Pair pair
                    ? Stream.of(pair.left, pair.right)
                    : Stream.of(((Test) leaf).field))
        .toList();
  }

  /** Throws if a field is compared with another kind of value. A field may have no example. */
  default void requireFit(Function<FieldName, @Nullable Object> examples) {
    for (Condition leaf : leaves().toList()) {
      List<FieldName> fields = leaf.fields();
      Object left = examples.apply(fields.get(0));
      Object right = examples.apply(fields.get(fields.size() - 1));
      if (left != null && leaf instanceof Test test) {
        test.test.requireFit(test.field, left);
      } else if (left != null
          && right != null
          && SqlValues.compare(left, right) == SqlValues.INCOMPARABLE) {
        throw fields
            .get(0)
            .error(
                "%s is %s, and cannot be compared with %s, which is %s"
                    .formatted(
                        fields.get(0),
                        SqlValues.kindOf(left),
                        fields.get(1),
                        SqlValues.kindOf(right)));
      }
    }
  }

  private Stream<Condition> leaves() {
    if (this instanceof All all) {
      return all.parts.stream().flatMap(Condition::leaves);
    }
    return this instanceof Any any
        ? any.parts.stream().flatMap(Condition::leaves)
        : Stream.of(this);
  }

  private boolean passes(Predicate<Test> tests, Predicate<Pair> pairs) {
    if (this instanceof Test test) {
      return tests.test(test);
    } else if (this instanceof Pair pair) {
      return pairs.test(pair);
    }
    boolean needsAll = this instanceof All;
    for (Condition part : this instanceof All all ? all.parts : ((Any) this).parts) {
      if (part.passes(tests, pairs) != needsAll) {
        return !needsAll;
      }
    }
    return needsAll;
  }
}
