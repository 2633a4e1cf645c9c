package dev.thaw.storage.archive.maintain;

import dev.thaw.storage.archive.commit.FencedTable;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.TableProperties;

/**
 * The maintenance that concerns a whole table: it expires snapshots ({@link SnapshotExpiry}), and
 * removes what they and deleted rows leave behind ({@link DeleteFileCleanup}, {@link
 * UnusedFileCleanup}).
 */
public final class Housekeeping {
  private Housekeeping() {}

  /** Expiry is cheap and is always done. The rest lists files, so it waits for {@code cleansUp}. */
  public static void run(
      FencedTable table, MaintenanceSettings settings, InstantSource clock, boolean cleansUp) {
    if (!table.metadata().propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
      return;
    }
    boolean hasSnapshot = table.iceberg().currentSnapshot() != null;
    List<Runnable> parts = new ArrayList<>();
    if (hasSnapshot && cleansUp) {
      parts.add(() -> DeleteFileCleanup.clear(table));
    }
    if (hasSnapshot) {
      parts.add(() -> SnapshotExpiry.run(table, settings, clock.instant()));
    }
    if (cleansUp) {
      parts.add(
          () -> new UnusedFileCleanup(table, clock.instant().minus(settings.interval())).run());
    }
    IndependentSteps.runAll(parts);
  }
}
