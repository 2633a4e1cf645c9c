package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.maintain.TableMaintenance;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.ThrottledLog;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a changelog the maintenance of an archive: compaction, the removal of deleted rows, expiry
 * and clean-up. It runs on another thread, so that it never delays a change. Every replica does
 * this, which is safe.
 */
final class ChangelogUpkeep {
  private static final MaintenanceSettings SETTINGS = MaintenanceSettings.DEFAULTS;
  private static final Duration PAUSE_WHILE_CHANGING = Duration.ofSeconds(10);

  private final ThrottledLog log = new ThrottledLog(ChangelogUpkeep.class);
  private final AtomicBoolean isRunning = new AtomicBoolean();
  private final TableIdentifier id;
  private final Executor executor;
  private final InstantSource clock;

  // Only the caller of startIfDue uses these.
  private Instant lastStart;
  private boolean hasChanged = true;

  /** Only the running step uses this. */
  private @Nullable TableMaintenance maintenance;

  ChangelogUpkeep(TableIdentifier id, Executor executor, InstantSource clock) {
    this.id = id;
    this.executor = executor;
    this.clock = clock;
    this.lastStart = clock.instant();
  }

  void noteChange() {
    hasChanged = true;
  }

  void startIfDue(Catalog catalog) {
    Instant now = clock.instant();
    Duration pause = hasChanged ? PAUSE_WHILE_CHANGING : SETTINGS.maxPause();
    if (!now.isBefore(lastStart.plus(pause)) && isRunning.compareAndSet(false, true)) {
      lastStart = now;
      hasChanged = false;
      executor.execute(() -> step(catalog));
    }
  }

  /** A step that leaves work has committed, so the next is due soon. */
  private void step(Catalog catalog) {
    try {
      if (maintenance == null) {
        maintenance =
            new TableMaintenance(
                ArchiveTable.withoutTopic(catalog.loadTable(id), clock),
                SETTINGS,
                ChangelogWriter.FILE_SIZE,
                Optional.empty(),
                clock);
      }
      maintenance.stepWithoutTopic();
    } catch (RuntimeException e) {
      String cause = ErrorCauses.describe(e);
      log.warn(cause, "Cannot maintain table {}, and will try again: {}", id, cause);
    } finally {
      isRunning.set(false);
    }
  }
}
