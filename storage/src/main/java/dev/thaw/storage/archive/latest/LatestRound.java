package dev.thaw.storage.archive.latest;

import dev.thaw.storage.archive.maintain.SnapshotFiles;
import dev.thaw.storage.latest.ChangeSource;
import dev.thaw.storage.latest.LatestLayout;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.latest.LatestUpdate;
import dev.thaw.storage.latest.RowLocator;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * One archiver's commit in a round, which takes the latest rows from one set of offsets to the
 * next. The archiver that begins a large round applies only its own partitions' changes, and leaves
 * the round open for the others. Each key's newest change is in one partition, so their files never
 * conflict, and every snapshot has one row for each key.
 *
 * @param rowsBase the table's state, or nothing if its rows are to be replaced
 */
record LatestRound(
    LatestTable table,
    RowLocator index,
    ChangeSource source,
    Optional<LatestState> rowsBase,
    long fileSize,
    Runnable checkStop) {

  /**
   * Returns the records that it could not use, if it has committed.
   *
   * @param minShared the fewest changed keys for which other archivers are asked to help
   */
  Optional<LatestState.BadRecords> begin(List<Long> targets, Set<Integer> owned, long minShared) {
    Snapshot seen = table.iceberg().currentSnapshot();
    LatestState base = rowsBase.orElse(LatestState.empty(source.basis()));
    try (LatestUpdate update = new LatestUpdate(source, base, targets, checkStop)) {
      LatestState begun = update.begun(table.metadata());
      boolean isShared =
          rowsBase.isPresent() && update.isDivisible() && update.changedKeys() >= minShared;
      Set<Integer> share = isShared ? owned : Set.copyOf(begun.waiting());
      boolean hasCommitted =
          commit(
              update,
              share,
              () ->
                  Optional.of(begun.after(share))
                      .filter(state -> Objects.equals(seen, table.iceberg().currentSnapshot())));
      return Optional.of(update.badRecords()).filter(bad -> hasCommitted);
    }
  }

  /** Applies some partitions' changes in the round that is open. */
  void join(Set<Integer> share) {
    Snapshot seen = table.iceberg().currentSnapshot();
    LatestState open = rowsBase.orElseThrow();
    Schema seenSchema = table.iceberg().schema();
    try (LatestUpdate update = new LatestUpdate(source, open, open.targets(), checkStop)) {
      commit(
          update,
          share,
          () ->
              LatestState.of(table.iceberg())
                  .filter(now -> now.round() == open.round() && now.waiting().containsAll(share))
                  .filter(now -> now.basis().equals(open.basis()) && hasOnlyOwnSince(seen))
                  // Another share may have brought a newer schema, which this one must not undo.
                  .filter(
                      now ->
                          Stream.of(seenSchema, source.columns().schema())
                              .anyMatch(table.iceberg().schema()::sameSchema))
                  .map(now -> now.after(share)));
    }
  }

  /** Another engine's compaction or a rollback moves the rows that the deletes name. */
  private boolean hasOnlyOwnSince(Snapshot seen) {
    for (Snapshot snapshot : SnapshotUtil.currentAncestors(table.iceberg())) {
      if (snapshot.snapshotId() == seen.snapshotId()) {
        return true;
      } else if (!table.isOwn(snapshot)) {
        break;
      }
    }
    return false;
  }

  /** {@code after} gives the state after the commit, unless another commit has outdated it. */
  private boolean commit(
      LatestUpdate update, Set<Integer> share, Supplier<Optional<LatestState>> after) {
    Table iceberg = table.iceberg();
    LatestUpdate.Files files =
        update.write(rowsBase.map(state -> iceberg), index, iceberg, fileSize, share::contains);
    List<ContentFile<?>> written = new ArrayList<>(files.added());
    written.addAll(files.deletes());
    return table.commit(
        () ->
            after
                .get()
                .map(
                    state ->
                        new LatestTable.Commit(
                            state, written, staged -> describe(files, staged), this::withSchema)));
  }

  private SnapshotUpdate<?> describe(LatestUpdate.Files files, Table staged) {
    RowDelta delta = staged.newRowDelta();
    if (staged.currentSnapshot() != null) {
      delta.validateFromSnapshot(staged.currentSnapshot().snapshotId());
      if (rowsBase.isEmpty()) {
        table.index().all().forEach(file -> delta.removeRows(file.file()));
        SnapshotFiles.deleteFiles(staged).forEach(delta::removeDeletes);
      }
    }
    files.added().forEach(delta::addRows);
    files.deletes().forEach(delta::addDeletes);
    files.removed().forEach(delta::removeRows);
    return delta;
  }

  private TableMetadata withSchema(TableMetadata base) {
    return LatestLayout.withSchema(base, source.columns().schema());
  }
}
