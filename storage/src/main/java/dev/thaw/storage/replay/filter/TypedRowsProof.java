package dev.thaw.storage.replay.filter;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Tells from counts of nulls whether an archive's rows were decoded when a condition's columns
 * existed. Rows from before the config had a format, or a declared column, have nulls there until
 * {@code thaw retype}, although their bytes may match. Such rows must be decoded to be searched.
 *
 * <p>Field ids rise with time. So a column that is no older than the condition's, and has a value
 * in every row that has a readable record, proves that none of the rows is older.
 *
 * @param witnesses the columns that can prove it
 */
record TypedRowsProof(Set<Integer> witnesses, int value, int form, int error) {
  static TypedRowsProof of(SourceTable archive, FieldBinder binder, List<BoundField.Column> named) {
    int oldest =
        named.stream()
            .filter(column -> column.stored().isPresent())
            .filter(binder::mayBeAddedLater)
            .mapToInt(BoundField.Column::fieldId)
            .max()
            .orElse(0);
    boolean needsValue =
        named.isEmpty()
            || named.stream().anyMatch(column -> column.path().root() == FieldPath.Root.VALUE);
    Types.NestedField error = archive.schema().findField(ThawLayout.ERROR);
    return new TypedRowsProof(
        binder.storedLeaves().entrySet().stream()
            .filter(
                leaf ->
                    leaf.getKey() >= oldest
                        && (!needsValue || leaf.getValue() == FieldPath.Root.VALUE))
            .map(Map.Entry::getKey)
            .collect(toSet()),
        archive.layout().value(),
        archive.layout().form(),
        error == null ? TableLayout.ABSENT : error.fieldId());
  }

  Set<Integer> counted() {
    return Stream.concat(witnesses.stream(), Stream.of(value, form, error)).collect(toSet());
  }

  /** {@code nulls} counts those of a leaf, or gives null if that is not known. */
  boolean holds(IntFunction<@Nullable Long> nulls, long rows) {
    long tombstones =
        requireNonNullElse(nulls.apply(value), 0L)
            - (rows - requireNonNullElse(nulls.apply(form), rows));
    long excused = Math.max(0, tombstones) + rows - requireNonNullElse(nulls.apply(error), rows);
    return witnesses.stream()
        .anyMatch(id -> requireNonNullElse(nulls.apply(id), Long.MAX_VALUE) <= excused);
  }

  boolean mayHaveErrors(IntFunction<@Nullable Long> nulls, long rows) {
    return requireNonNullElse(nulls.apply(error), 0L) < rows;
  }
}
