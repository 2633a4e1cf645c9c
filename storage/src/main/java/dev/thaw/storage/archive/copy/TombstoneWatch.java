package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.safety.tombstones.CompactedPartition;
import dev.thaw.storage.safety.tombstones.LostTombstones;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps deleted keys deleted. Kafka drops a tombstone after {@code delete.retention.ms}, so this
 * tracks when each partition last had all its tombstones, and seeks lost ones if that is long ago.
 */
final class TombstoneWatch {
  /** What is known of a partition, valid while its archive ends at {@code position}. */
  private record Known(Instant since, long position, LostTombstones lost) {}

  private static final long BEING_READ = -1;

  private final ArchiveTable table;
  private final InstantSource clock;
  private final ProblemLog problems;
  private final Map<Integer, Known> known = new HashMap<>();

  TombstoneWatch(ArchiveTable table, InstantSource clock, ProblemLog problems) {
    this.table = table;
    this.clock = clock;
    this.problems = problems;
  }

  /** Whether {@link #before} will read Kafka, which can take long. */
  boolean isOverdue(PartitionCopyTask task) {
    return applies(task) && isOverdue(known(task));
  }

  /** Returns the tombstones that the task must write into the gaps that it meets. */
  LostTombstones before(PartitionCopyTask task, TopicReader reader) {
    if (!applies(task)) {
      return LostTombstones.none();
    }
    Known state = known(task);
    if (isOverdue(state)) {
      Instant now = clock.instant();
      LostTombstones lost = LostTombstones.find(log(task), reader);
      report(task, lost, state.since.plus(tombstoneLife()).isBefore(now));
      state = new Known(now, BEING_READ, lost);
    }
    known.put(task.partition(), new Known(state.since, BEING_READ, state.lost));
    return state.lost;
  }

  /** Notes that the partition has been read up to {@code position}. */
  void after(int partition, long position) {
    known.computeIfPresent(
        partition, (same, state) -> new Known(state.since, position, state.lost));
  }

  /** Notes that the table has all that the healthy partitions had when the run {@code began}. */
  void caughtUp(CopyPlan plan, Instant began) {
    if (table.topic().cleanupPolicy().compacts()) {
      for (int partition : plan.healthy()) {
        long end = plan.progress().end(partition);
        Known state = known.get(partition);
        if (state == null || state.position != end || state.lost.isFinished()) {
          known.put(partition, new Known(began, end, LostTombstones.none()));
        }
      }
    }
  }

  private boolean applies(PartitionCopyTask task) {
    return table.topic().cleanupPolicy().compacts()
        && task.offsets().from() == task.base().end()
        && !task.offsets().isEmpty();
  }

  /** Half of a tombstone's life is left for the step itself. */
  private boolean isOverdue(Known state) {
    return state.lost.isOutdated()
        || state.since.plus(tombstoneLife().dividedBy(2)).isBefore(clock.instant());
  }

  private Known known(PartitionCopyTask task) {
    Known state = known.get(task.partition());
    if (state != null && state.position == task.offsets().from()) {
      return state;
    }
    List<IndexedFile> files = table.index().files(task.partition());
    Instant since = files.isEmpty() ? clock.instant() : CompactedPartition.lastRowTime(files);
    return new Known(since, task.offsets().from(), LostTombstones.none());
  }

  /** Kafka cannot say whether a key was deleted if its last row lies before the log start. */
  private void report(PartitionCopyTask task, LostTombstones lost, boolean wasOutrun) {
    int partition = task.partition();
    if (wasOutrun) {
      problems.warn(
          "archiving of partition %d lags by more than delete.retention.ms. Keys that were deleted meanwhile, and have lost their tombstone: %d"
              .formatted(partition, lost.unwritten()));
    }
    Optional<Range> gaps = lost.withGaps();
    if (gaps.isPresent()
        && (lost.unwritten() > 0
            || (wasOutrun && task.base().start() < table.topic().logStarts()[partition]))) {
      table.edit(
          metadata ->
              metadata.setProperties(
                  ProgressFormat.withCompactedAway(
                      table.iceberg().properties(), partition, gaps.get())));
    }
  }

  private CompactedPartition log(PartitionCopyTask task) {
    List<IndexedFile> files = table.index().files(task.partition());
    return new CompactedPartition(
        table.topic(), task.partition(), table.iceberg(), files, task.offsets().from());
  }

  private Duration tombstoneLife() {
    return table.topic().cleanupPolicy().tombstoneLife();
  }
}
