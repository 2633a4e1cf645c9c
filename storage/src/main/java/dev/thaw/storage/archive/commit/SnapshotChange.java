package dev.thaw.storage.archive.commit;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ArchiveRevision;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * One snapshot to commit.
 *
 * @param coverage the coverage of every partition after it
 * @param added its new data files
 * @param begun when the first of them was created
 * @param update describes it to Iceberg, on the table that it is given. Attempts with the very same
 *     function share their work.
 * @param fence what the table's fence is at least after it
 * @param edit changes the metadata in the same commit, before the snapshot is made
 */
public record SnapshotChange(
    Map<Integer, OffsetCoverage> coverage,
    List<DataFile> added,
    Instant begun,
    Function<Table, SnapshotUpdate<?>> update,
    long fence,
    UnaryOperator<TableMetadata> edit) {
  public SnapshotChange(
      Map<Integer, OffsetCoverage> partitions,
      List<DataFile> added,
      Instant begun,
      Function<Table, SnapshotUpdate<?>> update) {
    this(partitions, added, begun, update, -1, UnaryOperator.identity());
  }

  /** Returns this change, marked as one that alters or removes archived rows. */
  public SnapshotChange revising() {
    return new SnapshotChange(
        coverage, added, begun, update, fence, base -> ArchiveRevision.next(edit.apply(base)));
  }

  /** A snapshot that leaves the data files and the coverage as they are. */
  public static SnapshotChange ofMetadata(
      ArchiveProgress progress, Function<Table, SnapshotUpdate<?>> update) {
    return new SnapshotChange(progress.coverage(), List.of(), Instant.MAX, update);
  }

  /**
   * An edit that raises the fence. It needs a snapshot, because a REST catalog would let a stalled
   * commit through after any other kind of change.
   */
  public static SnapshotChange ofFence(
      ArchiveProgress progress, long fence, UnaryOperator<TableMetadata> edit) {
    return new SnapshotChange(
        progress.coverage(), List.of(), Instant.MAX, Table::newAppend, fence, edit);
  }
}
