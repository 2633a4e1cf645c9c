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
 * Decides when a table is maintained. It has its own threads, so it never delays archiving. While
 * the topic is idle or deleted, only time and other engines make work, so steps are rarer.
 */
final class MaintenanceJob extends TopicJob {

  private @Nullable TableMaintenance maintenance;
  private Instant next = Instant.MIN;
  private Instant nextRecheck = Instant.MIN;

  /** The watch that the topic had when the last step began. */
  private Optional<IdleTopics.Watch> watch = Optional.empty();

  MaintenanceJob(
      ArchiverContext context,
      ArchivedTopic topic,
      GroupMembership membership,
      IdleTopics idle,
      ArchiverContext.Listener listener) {
    super(ArchiverActivity.MAINTENANCE, context, topic, membership, idle, listener);
  }

  /** Every archiver maintains a deleted topic's table. Overlap is safe. */
  @Override
  Set<Integer> owned() {
    return isDeleted() ? Set.of(0) : super.owned();
  }

  @Override
  Duration step(Set<Integer> owned, Instant now) {
    MaintenanceSettings settings = topic.settings().activeMaintenance().orElse(null);
    if (settings == null || !isDue(now)) {
      return SLEEP;
    }
    Duration betweenCommits =
        Collections.max(List.of(Duration.ofSeconds(1), topic.settings().every()));
    // The delays of several steps add up, and erasure must still be on time.
    Duration pause = Collections.min(List.of(betweenCommits, settings.interval().dividedBy(4)));
    // The pause also follows a failure, which may come at the end of a long rewrite.
    next = now.plus(pause);
    nextRecheck = now;
    watch = idle.of(topic.name());
    if (maintenance == null) {
      if (!context.catalog().tableExists(topic.table())) {
        succeeded(Optional.empty());
        return SLEEP;
      }
      maintenance = context.maintenance(topic, context.openToMaintain(topic), settings);
    }
    try {
      if (maintenance.step(owned)) {
        next = now;
      } else {
        nextRecheck = now.plus(Collections.min(List.of(idle.recheckPause(), settings.maxPause())));
      }
    } finally {
      maintenance.table().drainReadCounts(listener::read);
    }
    succeeded(Optional.empty());
    return pauseForOthers(maintenance.table(), owned);
  }

  @Override
  boolean isDue(Instant now) {
    if (now.isBefore(next) || topic.settings().activeMaintenance().isEmpty()) {
      return false;
    }
    boolean isIdle = watch.isPresent() ? !watch.get().hasEnded() : isDeleted();
    return !isIdle || !now.isBefore(nextRecheck);
  }

  @Override
  void reconfigured(ArchivedTopic before) {
    maintenance = null;
    nextRecheck = Instant.MIN;
    next = Instant.MIN;
  }

  @Override
  void failed() {
    // While the table is the same, maintenance keeps its timers and its list of damaged files.
    if (!isSameTable()) {
      maintenance = null;
    }
  }

  private boolean isSameTable() {
    try {
      UUID known = maintenance == null ? null : maintenance.table().iceberg().uuid();
      return known != null && known.equals(context.catalog().loadTable(topic.table()).uuid());
    } catch (RuntimeException unknown) {
      return false;
    }
  }
}
