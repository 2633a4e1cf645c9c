package dev.thaw.storage.archive.settings;

import dev.thaw.storage.table.write.PartitionBy;
import dev.thaw.storage.table.write.ValueStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A topic's {@code archive:} block. Without {@code trim}, Thaw deletes nothing from Kafka.
 *
 * @param from where a new table starts, if not at the earliest offsets
 * @param partitionBy absent to leave the table's partitioning as it is
 * @param bloomFilters the columns that get filters beside the key, or absent to leave the table's
 */
public record ArchiveSettings(
    Duration every,
    Optional<Instant> from,
    long fileSize,
    ValueStore store,
    Optional<List<PartitionBy>> partitionBy,
    Optional<List<String>> bloomFilters,
    Optional<TrimRule> trim,
    Optional<MaintenanceSettings> maintenance,
    Set<ArchiverActivity> paused) {
  public static final ArchiveSettings DEFAULTS =
      new ArchiveSettings(
          Duration.ofMinutes(5),
          Optional.empty(),
          128 << 20,
          ValueStore.BOTH,
          Optional.empty(),
          Optional.empty(),
          Optional.empty(),
          Optional.of(MaintenanceSettings.DEFAULTS),
          Set.of());

  /** Trimming follows each round of archiving, so it pauses with that too. */
  public boolean pauses(ArchiverActivity activity) {
    return paused.contains(activity)
        || (activity == ArchiverActivity.TRIMMING && paused.contains(ArchiverActivity.ARCHIVING));
  }

  /** How to maintain the table now, if at all. */
  public Optional<MaintenanceSettings> activeMaintenance() {
    return maintenance.filter(settings -> !pauses(ArchiverActivity.MAINTENANCE));
  }

  public Duration maxStepTime() {
    return maintenance.orElse(MaintenanceSettings.DEFAULTS).maxStepTime();
  }
}
