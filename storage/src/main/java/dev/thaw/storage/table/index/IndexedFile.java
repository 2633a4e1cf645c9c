package dev.thaw.storage.table.index;

import static dev.thaw.storage.record.ColumnBounds.UNKNOWN;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.Table;

/**
 * A data file and what its statistics say about its rows. Times are in milliseconds.
 *
 * @param file the file, without its statistics
 * @param undecoded how many rows have a kafka_error
 * @param storedOnce how many rows have a form, or -1 if the statistics do not say
 * @param whole whether every row is known to be of the topic, and to have a partition and an offset
 */
public record IndexedFile(
    DataFile file,
    ColumnBounds partitions,
    ColumnBounds offsets,
    ColumnBounds timestamps,
    ColumnBounds archivedAt,
    long undecoded,
    long storedOnce,
    boolean whole,
    List<DeleteFile> deletes) {
  public static final Comparator<IndexedFile> BY_OFFSET =
      Comparator.comparingLong(file -> file.offsets.min());

  /** Wraps a file whose statistics are unknown. It is read in full, without deletes. */
  public static IndexedFile of(DataFile file) {
    return new IndexedFile(file, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 0, -1, false, List.of());
  }

  /** Like {@link #of(DataFile)}, but knows from a new file's statistics whether it has forms. */
  public static IndexedFile of(Table table, TableLayout layout, DataFile file) {
    long storedOnce = FileStatistics.trusted(table, file).nonNulls(layout.form()).orElse(-1);
    return new IndexedFile(
        file, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, 0, storedOnce, false, List.of());
  }

  public String location() {
    return file.location();
  }

  /** Whether the two may hold the same offset of the same partition. */
  public boolean overlaps(IndexedFile other) {
    return partitions.overlaps(other.partitions) && offsets.overlaps(other.offsets);
  }

  /** Whether the file may hold an offset in [from, to). */
  public boolean mayHold(long from, long to) {
    return offsets.max() >= from && offsets.min() < to;
  }

  /** Whether some row may have its value only in typed columns. */
  public boolean mayHaveForms(TableLayout layout) {
    return layout.form() != TableLayout.ABSENT && storedOnce != 0;
  }

  /** Such deletes compare the values of columns, which only the generic reader does. */
  public boolean hasEqualityDeletes() {
    return deletes.stream().anyMatch(delete -> delete.content() == FileContent.EQUALITY_DELETES);
  }

  public IndexedFile withDeletes(List<DeleteFile> applying) {
    return applying.equals(deletes)
        ? this
        : new IndexedFile(
            file,
            partitions,
            offsets,
            timestamps,
            archivedAt,
            undecoded,
            storedOnce,
            whole,
            applying);
  }
}
