package dev.thaw.storage.archive;

import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.maintain.TableMaintenance;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a table is maintained. It has other threads than archiving, which it must not delay.
 */
final class MaintenanceJob extends TopicJob {

  private @Nullable TableMaintenance maintenance;
  private Instant next = Instant.MIN;

  MaintenanceJob(
      ArchiverContext archiver,
      ArchivedTopic topic,
      GroupMembership membership,
      ArchiverContext.Listener listener) {
    super(ArchiverActivity.MAINTENANCE, archiver, topic, membership, listener);
  }

  /** Every archiver looks after a deleted topic's table. Overlap is safe. */
  @Override
  Set<Integer> owned() {
    return membership.topics().contains(topic.name()) ? super.owned() : Set.of(0);
  }

  @Override
  Duration turn(Set<Integer> owned, Instant now) {
    MaintenanceSettings settings = topic.settings().activeMaintenance().orElse(null);
    if (settings == null) {
      return TICK;
    }
    if (now.isBefore(next)) {
      return Collections.min(List.of(TICK, Duration.between(now, next)));
    }
    Duration betweenCommits =
        Collections.max(List.of(Duration.ofSeconds(1), topic.settings().every()));
    // Late turns add up, and erasure must still be on time.
    Duration pause = Collections.min(List.of(betweenCommits, settings.interval().dividedBy(4)));
    // Also after a failure, which may have come at the end of a long rewrite.
    next = now.plus(pause);
    if (maintenance == null) {
      if (!archiver.catalog().tableExists(topic.table())) {
        succeeded(Optional.empty());
        return pause;
      }
      maintenance = archiver.maintenance(topic, archiver.openToMaintain(topic), settings);
    }
    if (maintenance.turn(owned)) {
      next = now;
    }
    succeeded(Optional.empty());
    return othersTurns(maintenance.table(), owned);
  }

  @Override
  void reconfigured(ArchivedTopic before) {
    maintenance = null;
    next = Instant.MIN;
  }

  @Override
  void failed() {
    // Otherwise it keeps its timers, and what it knows of damaged files.
    if (!isSameTable()) {
      maintenance = null;
    }
  }

  private boolean isSameTable() {
    try {
      UUID known = maintenance == null ? null : maintenance.table().iceberg().uuid();
      return known != null && known.equals(archiver.catalog().loadTable(topic.table()).uuid());
    } catch (RuntimeException unknown) {
      return false;
    }
  }
}
