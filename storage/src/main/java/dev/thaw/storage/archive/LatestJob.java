package dev.thaw.storage.archive;

import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.latest.LatestKeeper;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a topic's latest rows are brought up to date. While they are behind Kafka it looks
 * several times between two commits of the archive, so that they follow each of those closely.
 */
final class LatestJob extends TopicJob {
  private static final int LOOKS_PER_COMMIT = 10;
  private static final Duration MIN_PAUSE = Duration.ofMillis(500);

  private @Nullable LatestKeeper keeper;
  private Instant next = Instant.MIN;
  private Instant nextRecheck = Instant.MIN;

  /** The watch that the topic had when the last step began. */
  private Optional<IdleTopics.Watch> watch = Optional.empty();

  LatestJob(
      ArchiverContext context,
      ArchivedTopic topic,
      GroupMembership membership,
      IdleTopics idle,
      ArchiverContext.Listener listener) {
    super(ArchiverActivity.UPSERTING, context, topic, membership, idle, listener);
  }

  @Override
  Set<Integer> owned() {
    return isDeleted() ? Set.of(0) : super.owned();
  }

  @Override
  Duration step(Set<Integer> owned, Instant now) {
    if (!isWanted()) {
      return SLEEP;
    }
    MaintenanceSettings maintenance =
        topic.settings().maintenance().orElse(MaintenanceSettings.DEFAULTS);
    Duration look = topic.settings().every().dividedBy(LOOKS_PER_COMMIT);
    next =
        now.plus(
            Collections.max(
                List.of(MIN_PAUSE, Collections.min(List.of(look, maintenance.maxPause())))));
    nextRecheck = now;
    watch = idle.of(topic.name());
    if (keeper == null) {
      if (!context.catalog().tableExists(topic.table())) {
        succeeded(Optional.empty());
        return SLEEP;
      }
      keeper = new LatestKeeper(context, topic, listener, LatestKeeper.MIN_SHARED_KEYS);
    }
    LatestKeeper.Next left;
    try {
      left = keeper.step(owned, this::isCalledOff);
    } catch (CancellationException e) {
      return Duration.ZERO;
    }
    succeeded(Optional.empty());
    if (left == LatestKeeper.Next.CAUGHT_UP) {
      nextRecheck = now.plus(Collections.min(List.of(idle.recheckPause(), maintenance.maxPause())));
    }
    return left == LatestKeeper.Next.MORE ? Duration.ZERO : SLEEP;
  }

  @Override
  boolean isDue(Instant now) {
    boolean isIdle = watch.isPresent() ? !watch.get().hasEnded() : isDeleted();
    return isWanted() && !now.isBefore(next) && (!isIdle || !now.isBefore(nextRecheck));
  }

  @Override
  void reconfigured(ArchivedTopic before) {
    release();
  }

  @Override
  void failed() {
    release();
  }

  @Override
  void release() {
    if (keeper != null) {
      keeper.close();
    }
    keeper = null;
    next = Instant.MIN;
    nextRecheck = Instant.MIN;
  }

  private boolean isWanted() {
    return topic.latest().isPresent() && !topic.settings().pauses(ArchiverActivity.UPSERTING);
  }
}
