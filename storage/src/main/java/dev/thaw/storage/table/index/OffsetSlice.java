package dev.thaw.storage.table.index;

import dev.thaw.storage.record.ColumnBounds;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A range of offsets, and all the files, or groups of files, that reach into it. */
public record OffsetSlice<T>(ColumnBounds offsets, List<T> members) {
  /**
   * Cuts the offsets of these items into slices that do not overlap.
   *
   * @param sorted the items, by their least offset
   * @param fewestNew how many items, at least, begin in each slice but the last
   */
  public static <T> List<OffsetSlice<T>> cut(
      List<T> sorted, Function<T, ColumnBounds> bounds, int fewestNew) {
    List<OffsetSlice<T>> slices = new ArrayList<>();
    List<T> members = new ArrayList<>();
    long first = sorted.isEmpty() ? 0 : bounds.apply(sorted.get(0)).min();
    long reach = Long.MIN_VALUE;
    int carried = 0;
    for (T item : sorted) {
      long next = bounds.apply(item).min();
      // Taking as many new items as were carried over keeps the total length of the lists small.
      if (next > first && members.size() - carried >= Math.max(fewestNew, carried)) {
        slices.add(
            new OffsetSlice<>(
                new ColumnBounds(first, Math.min(reach, next - 1)), List.copyOf(members)));
        members.removeIf(member -> bounds.apply(member).max() < next);
        carried = members.size();
        first = next;
      }
      members.add(item);
      reach = Math.max(reach, bounds.apply(item).max());
    }
    if (!members.isEmpty()) {
      slices.add(new OffsetSlice<>(new ColumnBounds(first, reach), members));
    }
    return slices;
  }
}
