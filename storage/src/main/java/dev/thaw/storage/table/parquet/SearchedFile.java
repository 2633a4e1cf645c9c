package dev.thaw.storage.table.parquet;

import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.StoredColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/**
 * What a file's footer says about some columns: enough to search its row groups by them.
 *
 * @param ruledOut the groups that statistics or Bloom filters show to have no match
 */
public record SearchedFile(List<RowGroupSearch> rowGroups, Set<RowGroupSearch> ruledOut) {
  /** A file's Bloom filters lie side by side, and this many take a few megabytes. */
  private static final int GROUPS_AT_ONCE = 32;

  private static final int COLUMN_BYTES = 1024;

  /**
   * Reads the footer, and any Bloom filters that can help.
   *
   * @param searched the columns whose values will be tested
   * @param counted more leaves whose nulls will be asked for
   * @param columnsOf gives a group's column for each test, as {@link RowGroupSearch#find} takes it
   */
  public static SearchedFile open(
      FileIO io,
      DataFile data,
      ForeignIds foreignIds,
      Collection<StoredColumn> searched,
      Set<Integer> counted,
      Condition condition,
      Function<RowGroupSearch, Function<Condition.Test, Optional<StoredColumn>>> columnsOf) {
    InputFile file = io.newInputFile(data);
    int tailBytes = ParquetFile.tailBytes(file);
    ByteRanges tail = ParquetFooter.tail(file, tailBytes);
    ParquetFooter footer = ParquetFooter.read(file, tail).requireRows(data.recordCount());
    // The same bytes are needed next to open the file for its records.
    ParquetResources.of(file).tails.keep(file, tail, tailBytes);
    foreignIds.removeFrom(footer.metadata());
    Map<Integer, LeafColumn> leaves = SchemaWalk.leavesOf(footer.metadata().getSchema());
    List<RowGroupSearch> groups = new ArrayList<>();
    for (org.apache.parquet.format.RowGroup group : footer.metadata().getRow_groups()) {
      if (group.getNum_rows() > 0) {
        groups.add(new RowGroupSearch(file, footer.checksums(), group, leaves, searched, counted));
      }
    }
    Set<RowGroupSearch> ruledOut = new HashSet<>(groups);
    List<RowGroupSearch> left =
        groups.stream()
            .filter(group -> group.mayMatch(condition, columnsOf.apply(group), null))
            .toList();
    for (int from = 0; from < left.size(); from += GROUPS_AT_ONCE) {
      List<RowGroupSearch> some = left.subList(from, Math.min(left.size(), from + GROUPS_AT_ONCE));
      try (ByteRanges filters =
          ByteRanges.read(
              file,
              some.stream()
                  .flatMap(group -> group.bloomFilters(condition, columnsOf.apply(group)))
                  .toList(),
              ByteRanges.Gaps.AVOID)) {
        some.stream()
            .filter(group -> group.mayMatch(condition, columnsOf.apply(group), filters))
            .forEach(ruledOut::remove);
      }
    }
    return new SearchedFile(groups, ruledOut);
  }

  public boolean mayMatch(int rowGroup) {
    return !ruledOut.contains(rowGroups.get(rowGroup));
  }

  public boolean mayMatch() {
    return ruledOut.size() < rowGroups.size();
  }

  public long heapBytes() {
    return rowGroups.stream()
        .mapToLong(group -> (long) COLUMN_BYTES * (1 + group.columnCount()))
        .sum();
  }
}
