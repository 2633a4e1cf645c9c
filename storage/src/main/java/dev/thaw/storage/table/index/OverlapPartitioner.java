package dev.thaw.storage.table.index;

import dev.thaw.storage.record.ColumnBounds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;

/**
 * Splits a partition's files into those that can be read side by side, and those that overlap too
 * deeply. The offsets of the latter are split into ranges, each merged from the files that it hits.
 */
public record OverlapPartitioner(
    List<PartitionFile> sideBySide, List<OffsetSlice<PartitionFile>> mergeRanges) {
  /** A reader holds a chunk of each file that overlaps its position. */
  public static final int MAX_DEPTH = 16;

  public static OverlapPartitioner of(List<PartitionFile> files) {
    List<PartitionFile> sorted = files.stream().sorted(PartitionFile.LATER_WINS).toList();
    OverlapPartitioner result = new OverlapPartitioner(new ArrayList<>(), new ArrayList<>());
    int from = 0;
    long reach = -1;
    for (int i = 0; i < sorted.size(); i++) {
      reach = Math.max(reach, sorted.get(i).offsets().max());
      if (i + 1 == sorted.size() || sorted.get(i + 1).offsets().min() > reach) {
        result.add(sorted.subList(from, i + 1));
        from = i + 1;
      }
    }
    return result;
  }

  /** Returns the most ranges that hold any one offset. */
  public static int depth(Stream<ColumnBounds> ranges) {
    PriorityQueue<Long> ends = new PriorityQueue<>();
    int depth = 0;
    for (ColumnBounds range : ranges.sorted(Comparator.comparingLong(ColumnBounds::min)).toList()) {
      while (!ends.isEmpty() && ends.element() < range.min()) {
        ends.remove();
      }
      ends.add(range.max());
      depth = Math.max(depth, ends.size());
    }
    return depth;
  }

  private void add(List<PartitionFile> chain) {
    if (chain.size() <= MAX_DEPTH
        || depth(chain.stream().map(PartitionFile::offsets)) <= MAX_DEPTH) {
      sideBySide.addAll(chain);
    } else {
      mergeRanges.addAll(OffsetSlice.cut(chain, PartitionFile::offsets, MAX_DEPTH / 2));
    }
  }
}
