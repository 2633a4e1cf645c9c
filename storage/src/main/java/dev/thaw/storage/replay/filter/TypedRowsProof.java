package dev.thaw.storage.replay.filter;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.layout.ThawLayout;
import java.util.HashMap;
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
 * in every row but the tombstones, proves that none of the rows is older. A field that got its
 * column with the first record that had it needs only another field of the value.
 *
 * @param witnesses the columns that can prove it, each with whether a tombstone leaves it null
 */
record TypedRowsProof(Map<Integer, Boolean> witnesses, int value, int form, int error) {
  static TypedRowsProof of(SourceTable archive, FieldBinder binder, List<BoundField.Column> named) {
    int oldest =
        named.stream()
            .filter(column -> column.stored().isPresent())
            .filter(binder::mayBeAddedLater)
            .mapToInt(BoundField.Column::fieldId)
            .max()
            .orElse(0);
    boolean needsField = named.isEmpty() || !named.stream().allMatch(binder::mayBeAddedLater);
    Map<Integer, Boolean> witnesses = new HashMap<>();
    binder
        .storedLeaves()
        .forEach(
            (id, path) -> {
              boolean isOfValue = path.root() == FieldPath.Root.VALUE;
              if (id >= oldest && (!needsField || (isOfValue && !path.steps().isEmpty()))) {
                witnesses.put(id, isOfValue);
              }
            });
    Types.NestedField error = archive.schema().findField(ThawLayout.ERROR);
    return new TypedRowsProof(
        witnesses,
        archive.layout().value(),
        archive.layout().form(),
        error == null ? TableLayout.ABSENT : error.fieldId());
  }

  Set<Integer> counted() {
    return Stream.concat(witnesses.keySet().stream(), Stream.of(value, form, error))
        .collect(toSet());
  }

  /** {@code nulls} counts those of a leaf, or gives null if that is not known. */
  boolean holds(IntFunction<@Nullable Long> nulls, long rows) {
    long storedOnce =
        form == TableLayout.ABSENT ? 0 : rows - requireNonNullElse(nulls.apply(form), 0L);
    long tombstones = Math.max(0, requireNonNullElse(nulls.apply(value), 0L) - storedOnce);
    return witnesses.entrySet().stream()
        .anyMatch(
            witness ->
                requireNonNullElse(nulls.apply(witness.getKey()), Long.MAX_VALUE)
                    <= (witness.getValue() ? tombstones : 0));
  }

  boolean mayHaveErrors(IntFunction<@Nullable Long> nulls, long rows) {
    return requireNonNullElse(nulls.apply(error), 0L) < rows;
  }
}
