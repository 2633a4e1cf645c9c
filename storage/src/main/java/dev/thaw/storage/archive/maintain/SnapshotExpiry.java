package dev.thaw.storage.archive.maintain;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.commit.FencedTable;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/** Expires old snapshots. {@link UnusedFileCleanup} removes their files later. */
final class SnapshotExpiry {
  private SnapshotExpiry() {}

  static void run(FencedTable table, MaintenanceSettings settings, Instant now) {
    table.reload();
    List<Snapshot> expired = due(table.metadata(), table::isOwn, settings, now);
    if (expired.isEmpty()) {
      return;
    }
    // The note comes first, so that a crash leaves no file that nothing points to.
    ExpiryNote.write(table.iceberg(), expired, now);
    Set<Long> noted = expired.stream().map(Snapshot::snapshotId).collect(toSet());
    table.edit(
        metadata -> {
          Stream<Long> stillDue =
              due(table.metadata(), table::isOwn, settings, now).stream().map(Snapshot::snapshotId);
          metadata.removeSnapshots(stillDue.filter(noted::contains).collect(toSet()));
        });
  }

  static List<Snapshot> due(
      TableMetadata metadata,
      Predicate<Snapshot> isOwn,
      MaintenanceSettings settings,
      Instant now) {
    List<Snapshot> newestFirst =
        metadata.snapshots().stream()
            .sorted(Comparator.comparingLong(Snapshot::sequenceNumber).reversed())
            .toList();
    Set<Long> pinned = new HashSet<>();
    metadata.refs().values().forEach(ref -> pinned.add(ref.snapshotId()));
    Set<Long> surplus = new HashSet<>();
    boolean progressSeen = false;
    boolean childIsOwn = true;
    int age = 0;
    for (Snapshot snapshot :
        SnapshotUtil.ancestorsOf(metadata.currentSnapshot().snapshotId(), metadata::snapshot)) {
      // The table's progress is read from the newest of Thaw's own.
      if (!progressSeen) {
        pinned.add(snapshot.snapshotId());
      }
      boolean own = isOwn.test(snapshot);
      // Another engine's change may be a mistake, so it and its parent stay for their full time.
      if (++age > settings.keepSnapshots() && own && childIsOwn) {
        surplus.add(snapshot.snapshotId());
      }
      progressSeen |= own;
      childIsOwn = own;
    }
    // Snapshots expire several at a time, since each expiry is a commit.
    if (surplus.size() <= settings.keepSnapshots() / 5) {
      surplus.clear();
    }
    long cutoff = now.minus(settings.history()).toEpochMilli();
    List<Snapshot> due = new ArrayList<>();
    for (int i = 1; i < newestFirst.size(); i++) {
      long id = newestFirst.get(i).snapshotId();
      if (!pinned.contains(id)
          && (surplus.contains(id) || newestFirst.get(i - 1).timestampMillis() < cutoff)) {
        due.add(newestFirst.get(i));
      }
    }
    return due;
  }
}
