package dev.thaw.storage.table.progress;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * The coverage of every partition, as of a table's current snapshot.
 *
 * @param checkpoint the coverage that Thaw committed last. After a rollback it is ahead.
 */
public record ArchiveProgress(
    Map<Integer, OffsetCoverage> coverage, Map<Integer, OffsetCoverage> checkpoint) {

  /**
   * Reads the newest snapshot summary that has coverage, so a rollback moves the ends back and a
   * SQL DELETE does not. If all have expired, it uses the checkpoint in the table's properties,
   * which it compares with the files.
   */
  public static ArchiveProgress read(Table table, Supplier<FileIndex> index) {
    return readWithLastFiles(table, () -> index.get().all());
  }

  /** {@code files} need only have each partition's last file, and those that may be it. */
  public static ArchiveProgress readWithLastFiles(Table table, Supplier<List<IndexedFile>> files) {
    Map<Integer, OffsetCoverage> checkpoint = ProgressFormat.read(table.properties());
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
      if (ProgressFormat.isIn(snapshot.summary())) {
        return new ArchiveProgress(ProgressFormat.read(snapshot.summary()), checkpoint);
      }
    }
    if (checkpoint.isEmpty()) {
      if (table.currentSnapshot() != null && hasRows(table.currentSnapshot())) {
        throw new UnusableTableException(
            "table %s has rows, but no record of how far it is archived. Set its thaw.archive.* properties again from an older metadata file"
                .formatted(table.name()));
      }
      return new ArchiveProgress(Map.of(), Map.of());
    }

    Snapshot current = table.currentSnapshot();
    boolean rolledBack =
        current == null
            || current.sequenceNumber()
                < PropertyUtil.propertyAsLong(
                    table.properties(), ProgressFormat.SEQUENCE_NUMBER, 0);
    Map<Integer, Long> rowsEnds = LastRows.of(table, files.get(), checkpoint);
    Map<Integer, OffsetCoverage> partitions = new HashMap<>(checkpoint);
    partitions.replaceAll(
        (partition, stored) ->
            reconcile(stored, requireNonNull(rowsEnds.get(partition)), rolledBack));
    return new ArchiveProgress(partitions, checkpoint);
  }

  public Optional<OffsetCoverage> of(int partition) {
    return Optional.ofNullable(coverage.get(partition));
  }

  /** The archive end. A partition that the table does not know yet began at 0. */
  public long end(int partition) {
    return of(partition).map(OffsetCoverage::end).orElse(0L);
  }

  /** By partition, the offsets that were committed and that a rollback has taken away. */
  public SortedMap<Integer, Range> rolledBack() {
    SortedMap<Integer, Range> undone = new TreeMap<>();
    checkpoint.forEach(
        (partition, committed) -> {
          long end = of(partition).map(OffsetCoverage::end).orElse(committed.start());
          if (end < committed.end()) {
            undone.put(partition, new Range(end, committed.end()));
          }
        });
    return undone;
  }

  private static boolean hasRows(Snapshot snapshot) {
    return !"0".equals(snapshot.summary().get(SnapshotSummary.TOTAL_RECORDS_PROP));
  }

  private static OffsetCoverage reconcile(
      OffsetCoverage checkpoint, long proven, boolean rolledBack) {
    if (proven > checkpoint.end()) {
      return checkpoint.endingWithRows(proven);
    }
    if (proven >= checkpoint.rowsEnd()) {
      return checkpoint;
    }
    if (rolledBack) {
      return checkpoint.endingWithRows(proven);
    }
    // Only the operator knows whether the rows were deleted on purpose or lost in a rollback.
    return checkpoint.missingRowsFrom(proven);
  }
}
