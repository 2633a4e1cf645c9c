package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** A file's footer and page indexes, as {@link RowGroup}s that hold about {@code heapBytes}. */
public record ParquetFile(List<RowGroup> rowGroups, long heapBytes) {
  /** This is enough to get the footer and the page indexes of most files in one request. */
  static final int MAX_TAIL_BYTES = 128 * 1024;

  private static final int MIN_TAIL_BYTES = 16 * 1024;

  /** The heap that describes one leaf, for all row groups. */
  private static final int LEAF_BYTES = 160;

  /** Opens a file of an archive, whose field ids need no check against the table's names. */
  public static ParquetFile open(FileIO io, DataFile data, TableLayout layout) {
    return open(io, data, layout, ForeignIds.NO_SCHEMAS);
  }

  public static ParquetFile open(
      FileIO io, DataFile data, TableLayout layout, ForeignIds foreignIds) {
    InputFile file = io.newInputFile(data);
    int tailBytes = tailBytes(file);
    ByteRanges tail = ParquetFooter.tail(file, tailBytes);
    ParquetFooter footer = ParquetFooter.read(file, tail).requireRows(data.recordCount());
    foreignIds.removeFrom(footer.metadata());
    Map<Integer, LeafColumn> leaves = SchemaWalk.leavesOf(footer.metadata().getSchema());
    // Thaw's writer names a sort order only after it has seen the offsets rise.
    boolean sorted =
        footer.checksums().isPresent() && requireNonNullElse(data.sortOrderId(), 0) != 0;
    List<RowGroup> rowGroups = new ArrayList<>();
    long firstRow = 0;
    for (org.apache.parquet.format.RowGroup group : footer.metadata().getRow_groups()) {
      if (group.getNum_rows() > 0) {
        rowGroups.add(
            new RowGroup(
                file, footer.checksums(), group, firstRow, sorted, leaves, layout, foreignIds));
        firstRow += group.getNum_rows();
      }
    }
    ByteRanges indexes =
        tail.orRead(
            file, rowGroups.stream().flatMap(group -> group.indexExtents().stream()).toList());
    rowGroups.forEach(group -> group.keepIndexes(indexes));
    ParquetResources.of(file).tails.keepIfSmall(file, tail, tailBytes);
    return new ParquetFile(
        rowGroups,
        footer.checksums().heapBytes()
            + (rowGroups.stream().anyMatch(RowGroup::hasForms)
                ? (long) LEAF_BYTES * leaves.size()
                : 0)
            + rowGroups.stream().mapToLong(RowGroup::heapBytes).sum());
  }

  /**
   * Reads all that replay needs of a file: its Kafka columns, and the typed columns that its forms
   * name. Throws if one of those is missing, or if a page does not match its checksum.
   */
  public static void verify(FileIO io, DataFile file, TableLayout layout) {
    if (file.format() != FileFormat.PARQUET) {
      return;
    }
    try {
      open(io, file, layout).rowGroups().forEach(RowGroup::verify);
    } catch (RuntimeException e) {
      throw new UnreadableFileException(file.location(), e);
    }
  }

  static int tailBytes(InputFile file) {
    return (int) Math.min(MAX_TAIL_BYTES, Math.max(MIN_TAIL_BYTES, file.getLength() / 16));
  }
}
