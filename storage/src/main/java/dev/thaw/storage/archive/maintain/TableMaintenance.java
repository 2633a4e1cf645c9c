package dev.thaw.storage.archive.maintain;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.LostCommits;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One archiver's part of a table's maintenance. For one thread at a time.
 *
 * <p>A step rewrites files of the archiver's own partitions ({@link RewritePlanner}). The owner of
 * partition 0 also does the {@link Housekeeping}. That split only avoids double work: each commit
 * is checked against the latest state, so any number of processes may overlap.
 */
public final class TableMaintenance {
  private final ArchiveTable table;
  private final MaintenanceSettings settings;
  private final InstantSource clock;
  private final RewritePlanner rewrites;
  private final Optional<ColumnRefill> refill;
  private Instant nextCleanup = Instant.MIN;

  public TableMaintenance(
      ArchiveTable table,
      MaintenanceSettings settings,
      long fileSize,
      Optional<ColumnRefill> refill,
      InstantSource clock) {
    this.refill = refill;
    this.table = table;
    this.settings = settings;
    this.clock = clock;
    this.rewrites = new RewritePlanner(table, settings, fileSize, clock);
  }

  public ArchiveTable table() {
    return table;
  }

  /** Does all that is due. */
  public void finish(Set<Integer> partitions) {
    boolean more = true;
    while (more) {
      more = step(partitions);
    }
  }

  /** Does a bounded part of what is due. Returns whether there may be more to do at once. */
  public boolean step(Set<Integer> partitions) {
    long[] logStarts = table.describeTopicOrDeleted().logStarts();
    ArchiveProgress progress = table.refresh();
    LostCommits.requireNone(table, progress, logStarts);
    // No group shares out the partitions of a deleted topic.
    Set<Integer> owned =
        table.topic().isDeleted() && partitions.contains(0)
            ? table.topic().allPartitions()
            : partitions;
    return maintain(owned, partitions.contains(0));
  }

  /**
   * Like {@link #step}, for all of a table that {@linkplain ArchiveTable#withoutTopic has none}.
   */
  public boolean stepWithoutTopic() {
    return maintain(table.refresh().coverage().keySet(), true);
  }

  private boolean maintain(Set<Integer> owned, boolean ownsMetadata) {
    boolean hasSnapshot = table.iceberg().currentSnapshot() != null;
    Instant now = clock.instant();
    boolean cleanupDue = !now.isBefore(nextCleanup);
    if (cleanupDue) {
      nextCleanup = now.plus(settings.interval());
      rewrites.tryDamagedFilesAgain();
    }

    AtomicBoolean more = new AtomicBoolean();
    List<Runnable> parts = new ArrayList<>();

    refill.ifPresent(work -> parts.add(() -> more.set(work.step(owned::contains))));
    if (hasSnapshot) {
      parts.add(() -> more.set(rewrites.next(table.progress(), owned) || more.get()));
    }
    if (ownsMetadata) {
      parts.add(() -> Housekeeping.run(table, settings, clock, cleanupDue));
    }
    IndependentSteps.runAll(parts);
    return more.get();
  }
}
