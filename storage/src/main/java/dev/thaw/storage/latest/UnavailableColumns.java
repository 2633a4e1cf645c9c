package dev.thaw.storage.latest;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.connect.UnavailableValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Finds in a row's {@code kafka_error} the columns whose values Debezium left out. A set of them is
 * a long, in which each has the bit that it got when it was first seen. For one thread.
 */
final class UnavailableColumns {
  private static final String SEPARATOR = "; ";
  private static final String ENDING = ": " + UnavailableValues.UNAVAILABLE.reason();

  private final LatestColumns columns;
  private final List<NestedField> byBit = new ArrayList<>();

  UnavailableColumns(LatestColumns columns) {
    this.columns = columns;
  }

  /** Whether the row has an error other than such values. */
  static boolean hasOtherError(@Nullable String error) {
    return error != null && notes(error).anyMatch(note -> !note.endsWith(ENDING));
  }

  static IntStream bits(long set) {
    return BitSet.valueOf(new long[] {set}).stream();
  }

  long in(@Nullable String error) {
    return error == null ? 0 : notes(error).mapToLong(this::bitOf).reduce(0, (a, b) -> a | b);
  }

  NestedField column(int bit) {
    return byBit.get(bit);
  }

  /** Returns what is left to say of a row in which those columns have been filled. */
  @Nullable String without(String error, long filled) {
    String left =
        notes(error)
            .filter(note -> (bitOf(note) & filled) == 0)
            .filter(note -> !(note.startsWith("before.") && note.endsWith(ENDING)))
            .collect(joining(SEPARATOR));
    return left.isEmpty() ? null : left;
  }

  private static Stream<String> notes(String error) {
    return Arrays.stream(error.split(SEPARATOR, -1));
  }

  /** A column beyond the last bit stays null, and keeps its note. */
  private long bitOf(String note) {
    NestedField field =
        note.endsWith(ENDING)
            ? columns.source().findField(note.substring(0, note.length() - ENDING.length()))
            : null;
    NestedField column =
        field == null
            ? null
            : columns.schema().asStruct().field(field.fieldId() + LatestLayout.ID_SHIFT);
    if (column != null && byBit.size() < Long.SIZE && !byBit.contains(column)) {
      byBit.add(column);
    }
    int bit = byBit.indexOf(column);
    return bit < 0 ? 0 : 1L << bit;
  }
}
