package dev.thaw.storage.replay.tabletopic;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.table.diff.CommitTimes;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/** What was committed to a table between a ledger's snapshot and the one that is to be served. */
final class NewCommits {
  private record Arrival(int order, long time, boolean appended) {}

  private final Snapshot target;
  private final List<Snapshot> snapshots = new ArrayList<>();
  private final Map<String, Arrival> arrivals = new HashMap<>();

  /** The arrival of a file whose commit has expired, or came before these. */
  private final Arrival unknown;

  NewCommits(Table table, LedgerEntry since, Snapshot target) {
    this.target = target;
    boolean reached = false;
    for (Snapshot snapshot : SnapshotUtil.ancestorsOf(target.snapshotId(), table::snapshot)) {
      reached = snapshot.snapshotId() == since.snapshot();
      if (reached) {
        break;
      }
      snapshots.add(snapshot);
    }
    if (!reached) {
      // After a rollback or an expiry only the clock tells which are new.
      snapshots.removeIf(snapshot -> snapshot.timestampMillis() <= since.snapshotTime());
    }
    Collections.reverse(snapshots);
    CommitTimes commits = CommitTimes.of(table);
    Snapshot removal = null;
    for (Snapshot snapshot : snapshots) {
      removal = DataOperations.APPEND.equals(snapshot.operation()) ? removal : snapshot;
      boolean isAppend =
          removal == null
              || (!removal.equals(snapshot)
                  && !commits.areOneCommit(removal.timestampMillis(), snapshot.timestampMillis()));
      for (DataFile file :
          SnapshotChanges.builderFor(table).snapshot(snapshot).build().addedDataFiles()) {
        arrivals.put(
            file.location(), new Arrival(arrivals.size(), snapshot.timestampMillis(), isAppend));
      }
    }
    unknown =
        new Arrival(-1, (snapshots.isEmpty() ? target : snapshots.get(0)).timestampMillis(), false);
  }

  /**
   * Lists the states that rows are numbered in, which end with the target. A compaction mixes rows
   * up, so those that came before it are numbered first, in their own order and with their own
   * times.
   */
  List<Snapshot> steps() {
    List<Snapshot> steps = new ArrayList<>();
    for (int i = 1; i < snapshots.size(); i++) {
      if (isCompaction(snapshots.get(i)) && !isCompaction(snapshots.get(i - 1))) {
        steps.add(snapshots.get(i - 1));
      }
    }
    steps.add(target);
    return steps;
  }

  long timeOf(IndexedFile file) {
    return arrival(file).time;
  }

  /** Whether one of these commits added the file as new rows, rather than as a rewrite. */
  boolean wasAppended(IndexedFile file) {
    return arrival(file).appended;
  }

  Comparator<IndexedFile> order() {
    return Comparator.comparingInt((IndexedFile file) -> arrival(file).order)
        .thenComparingLong(file -> requireNonNullElse(file.file().dataSequenceNumber(), 0L))
        .thenComparing(file -> file.file().location());
  }

  private static boolean isCompaction(Snapshot snapshot) {
    return DataOperations.REPLACE.equals(snapshot.operation());
  }

  private Arrival arrival(IndexedFile file) {
    return arrivals.getOrDefault(file.file().location(), unknown);
  }
}
