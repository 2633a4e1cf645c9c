package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.replay.changelog.ChangelogState.Position;
import dev.thaw.storage.replay.settings.AsOf;
import dev.thaw.storage.table.diff.CommitTimes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/** The states that a source table, or one of its branches or tags, has gone through. */
record SourceHistory(Table table, Optional<AsOf> ref) {
  long currentSnapshot() {
    Snapshot current = ref.map(named -> named.snapshot(table)).orElse(table.currentSnapshot());
    return current == null ? Position.EMPTY : current.snapshotId();
  }

  /** Returns today's state, with a time that is no earlier than that of {@code last}. */
  Position current(Position last) {
    long id = currentSnapshot();
    List<HistoryEntry> log = table.history();
    long time;
    if (id == Position.EMPTY) {
      time = ((HasTableOperations) table).operations().current().lastUpdatedMillis();
    } else if (ref.isEmpty() && !log.isEmpty() && log.get(log.size() - 1).snapshotId() == id) {
      time = log.get(log.size() - 1).timestampMillis();
    } else {
      time = table.snapshot(id).timestampMillis();
    }
    return new Position(id, Math.max(last.time(), time));
  }

  /** Lists the states after {@code last} that still have their snapshots, up to today's. */
  List<Position> after(Position last) {
    List<Position> states = new ArrayList<>();
    long time = last.time();
    List<Position> later = ref.isEmpty() ? loggedAfter(last) : descendantsOf(last);
    CommitTimes commits = CommitTimes.of(table);
    for (int i = 0; i < later.size(); i++) {
      Position state = later.get(i);
      // No reader has seen a state inside a transaction.
      boolean isInside =
          i + 1 < later.size() && commits.areOneCommit(state.time(), later.get(i + 1).time());
      if (!isInside && table.snapshot(state.snapshot()) != null) {
        time = Math.max(time, state.time());
        states.add(new Position(state.snapshot(), time));
      }
    }
    Position reached = states.isEmpty() ? last : states.get(states.size() - 1);
    if (reached.snapshot() != currentSnapshot()) {
      states.add(current(reached));
    }
    return states;
  }

  /** Unlike the snapshots' parents, the table's log has its rollbacks. */
  private List<Position> loggedAfter(Position last) {
    List<Position> later = new ArrayList<>();
    for (HistoryEntry entry : table.history()) {
      if (entry.snapshotId() == last.snapshot() && entry.timestampMillis() <= last.time()) {
        later.clear();
      } else if (entry.timestampMillis() >= last.time() || !later.isEmpty()) {
        later.add(new Position(entry.snapshotId(), entry.timestampMillis()));
      }
    }
    return later;
  }

  /** A tag jumps, and never had the states in between. */
  private List<Position> descendantsOf(Position last) {
    if (ref.orElse(null) instanceof AsOf.Ref named && named.isTag()) {
      return List.of();
    }
    List<Position> later = new ArrayList<>();
    for (Snapshot snapshot : SnapshotUtil.ancestorsOf(currentSnapshot(), table::snapshot)) {
      if (snapshot.snapshotId() == last.snapshot()) {
        Collections.reverse(later);
        return later;
      }
      later.add(new Position(snapshot.snapshotId(), snapshot.timestampMillis()));
    }
    return List.of();
  }
}
