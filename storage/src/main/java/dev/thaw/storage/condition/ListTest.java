package dev.thaw.storage.condition;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code IN}, or {@code NOT IN}. A long list costs a binary search for each value. */
final class ListTest implements ValueTest {
  private final List<Literal> literals;
  private final boolean isNegated;
  private final Map<Class<?>, List<Object>> sortedByKind = new ConcurrentHashMap<>();

  ListTest(List<Literal> literals, boolean isNegated) {
    this.literals = literals;
    this.isNegated = isNegated;
  }

  @Override
  public boolean holds(@Nullable Object value) {
    if (value == null) {
      return false;
    }
    List<Object> sorted = sortedFor(value);
    boolean isListed = Collections.binarySearch(sorted, value, SqlValues::compare) >= 0;
    return isNegated ? !isListed && sorted.size() == literals.size() : isListed;
  }

  @Override
  public boolean mayHold(Object min, Object max) {
    List<Object> sorted = sortedFor(min);
    int found = Collections.binarySearch(sorted, min, SqlValues::compare);
    int next = found >= 0 ? found : -found - 1;
    return isNegated || (next < sorted.size() && Comparison.AT_MOST.holds(sorted.get(next), max));
  }

  @Override
  public List<Literal> literals() {
    return literals;
  }

  @Override
  public boolean isEquality() {
    return !isNegated;
  }

  private List<Object> sortedFor(Object value) {
    return sortedByKind.computeIfAbsent(
        Literal.kindOf(value),
        kind ->
            literals.stream()
                .flatMap(literal -> Stream.ofNullable(literal.forms().get(kind)))
                .sorted(SqlValues::compare)
                .toList());
  }
}
