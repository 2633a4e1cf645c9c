package dev.thaw.codec.select;

import dev.thaw.codec.columns.table.ColumnNames;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is selected at one place in a value: all of it, or something of some of its fields. For one
 * thread, because it remembers which names matched.
 */
public final class FieldTree {
  /** Which column a step may name, besides a field. */
  private enum Columns {
    TOP_LEVEL,
    NESTED,
    NONE
  }

  static final FieldTree WHOLE = exactly(Map.of());
  private static final FieldTree NOTHING = exactly(Map.of());
  private static final int MAX_REMEMBERED_NAMES = 1000;
  private static final int MAX_REMEMBERED_LENGTH = 128;

  private final Map<String, FieldTree> byStep;
  private final Columns columns;

  /** JSON asks for each member of each record, and a column's name is slow to make. */
  private final Map<String, Optional<FieldTree>> byField = new HashMap<>();

  private FieldTree(Map<String, FieldTree> byStep, Columns columns) {
    this.byStep = Map.copyOf(byStep);
    this.columns = columns;
  }

  /** No path may be empty. */
  public static FieldTree of(Collection<List<String>> paths) {
    return new FieldTree(
        paths.stream().map(FieldTree::ofPath).reduce(NOTHING, FieldTree::union).byStep,
        Columns.TOP_LEVEL);
  }

  /** Selects fields by their own names only. */
  static FieldTree exactly(Map<String, FieldTree> byName) {
    return new FieldTree(byName, Columns.NONE);
  }

  /** Whether the step is the field's own name or the name of its column. */
  public static boolean names(String step, String field, boolean isTopLevel) {
    return step.equals(field) || step.equals(ColumnNames.firstChoice(field, isTopLevel));
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isWhole() {
    return this == WHOLE;
  }

  /** Returns what is selected of the field, or null if nothing is. */
  @Nullable FieldTree field(String name) {
    if (isWhole()) {
      return this;
    }
    Optional<FieldTree> found = byField.get(name);
    if (found == null) {
      found = match(name);
      if (byField.size() < MAX_REMEMBERED_NAMES && name.length() <= MAX_REMEMBERED_LENGTH) {
        byField.put(name, found);
      }
    }
    return found.orElse(null);
  }

  /** Returns what is selected of a map, by key. Keys have no columns, so they match exactly. */
  Map<String, FieldTree> entries() {
    return byStep;
  }

  /** Returns what is selected of each of a map's values, for a schema that gives them one type. */
  FieldTree ofEachEntry() {
    if (Set.copyOf(byStep.values()).size() > 1) {
      throw new IllegalStateException(
          "the values of a map share one type, so `select` must list the same fields for the keys "
              + byStep.keySet().stream().sorted().toList());
    }
    return byStep.values().stream().findAny().orElse(NOTHING);
  }

  /** This is {@link #names} for all steps at once. */
  private Optional<FieldTree> match(String field) {
    FieldTree own = byStep.get(field);
    FieldTree ofColumn =
        columns == Columns.NONE
            ? null
            : byStep.get(ColumnNames.firstChoice(field, columns == Columns.TOP_LEVEL));
    return own == null || ofColumn == null
        ? Optional.ofNullable(own == null ? ofColumn : own)
        : Optional.of(own.union(ofColumn));
  }

  private static FieldTree ofPath(List<String> path) {
    return path.isEmpty()
        ? WHOLE
        : new FieldTree(Map.of(path.get(0), ofPath(path.subList(1, path.size()))), Columns.NESTED);
  }

  private FieldTree union(FieldTree other) {
    if (isWhole() || other.isWhole()) {
      return WHOLE;
    }
    Map<String, FieldTree> both = new HashMap<>(byStep);
    other.byStep.forEach((step, tree) -> both.merge(step, tree, FieldTree::union));
    return new FieldTree(both, Columns.NESTED);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FieldTree tree
        && isWhole() == tree.isWhole()
        && columns == tree.columns
        && byStep.equals(tree.byStep);
  }

  @Override
  public int hashCode() {
    return byStep.hashCode();
  }
}
