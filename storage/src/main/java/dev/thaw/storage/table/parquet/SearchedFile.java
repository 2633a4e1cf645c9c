package dev.thaw.storage.table.parquet;

import dev.thaw.storage.condition.StoredColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** What a file's footer says about some columns: enough to search its row groups by them. */
public record SearchedFile(List<RowGroupSearch> rowGroups) {
  private static final int COLUMN_BYTES = 1024;

  /**
   * Reads the footer.
   *
   * @param searched the columns whose values will be tested
   * @param counted more leaves whose nulls will be asked for
   */
  public static SearchedFile open(
      FileIO io,
      DataFile data,
      ForeignIds foreignIds,
      Collection<StoredColumn> searched,
      Set<Integer> counted) {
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
    return new SearchedFile(groups);
  }

  public long heapBytes() {
    return rowGroups.stream()
        .mapToLong(group -> (long) COLUMN_BYTES * (1 + group.columnCount()))
        .sum();
  }
}
