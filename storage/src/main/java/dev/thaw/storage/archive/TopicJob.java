package dev.thaw.storage.archive;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.failure.ErrorCauses;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Work on one topic that is done in bounded turns, so that a few threads serve any number of
 * topics.
 */
abstract class TopicJob {
  /** The longest that a job sleeps before it looks at its partitions again. */
  static final Duration TICK = Duration.ofMillis(500);

  static final Duration MAX_BACKOFF = Duration.ofSeconds(10);

  final ArchiverContext archiver;

  final GroupMembership membership;
  final ProblemLog problems;

  final ArchiverContext.Listener listener;

  private final ArchiverActivity work;
  private final Map<ArchiverActivity, String> faults = new EnumMap<>(ArchiverActivity.class);
  private volatile boolean stopped;
  private volatile ArchivedTopic wanted;

  /** Changes only between turns. */
  ArchivedTopic topic;

  /** The pause after the last failure. It is zero while the job works. */
  private Duration backoff = Duration.ZERO;

  TopicJob(
      ArchiverActivity work,
      ArchiverContext archiver,
      ArchivedTopic topic,
      GroupMembership membership,
      ArchiverContext.Listener listener) {
    this.listener = listener;
    this.work = work;
    this.archiver = archiver;
    this.topic = topic;
    this.wanted = topic;
    this.membership = membership;
    this.problems = new ProblemLog(topic.name());
  }

  /** Does what is due for these partitions, and returns how long to wait before the next turn. */
  abstract Duration turn(Set<Integer> owned, Instant now);

  /** Forgets the table, which an operator may replace to end a fault. */
  abstract void failed();

  /** Forgets what was worked out from the settings {@code before}. */
  abstract void reconfigured(ArchivedTopic before);

  /** The next turn goes by these settings. */
  final void update(ArchivedTopic next) {
    wanted = next;
  }

  /** The partitions that this process works on. */
  Set<Integer> owned() {
    return membership.owned(topic.name());
  }

  /** After a failure, its turns are on {@code retries} until it has {@link #succeeded}. */
  final void start(ScheduledExecutorService usual, ScheduledExecutorService retries) {
    schedule(usual, retries, Duration.ZERO);
  }

  /** The job's work went through. {@code fault} is what holds a part of it back all the same. */
  final void succeeded(Optional<String> fault) {
    backoff = Duration.ZERO;
    report(work, fault);
  }

  /** Tells the listener when the cause changes. */
  final void report(ArchiverActivity stoppedWork, Optional<String> cause) {
    String before =
        cause.isPresent() ? faults.put(stoppedWork, cause.get()) : faults.remove(stoppedWork);
    if (!cause.equals(Optional.ofNullable(before))) {
      listener.stopped(topic.name(), stoppedWork, cause);
    }
  }

  final void stop() {
    stopped = true;
  }

  /** Whether this turn should end as soon as it can. */
  final boolean isCalledOff() {
    return stopped || !wanted.equals(topic);
  }

  /**
   * After a commit, the time that the table's other archivers need for one each. A catalog takes
   * one commit at a time, and without this the quickest could win every race.
   */
  static Duration othersTurns(ArchiveTable table, Set<Integer> owned) {
    return table
        .takeTimeCommitting()
        .multipliedBy(Math.max(0, table.topic().partitions() - owned.size()))
        .dividedBy(owned.size());
  }

  private void schedule(
      ScheduledExecutorService usual, ScheduledExecutorService retries, Duration wait) {
    Runnable next =
        () -> {
          if (stopped) {
            forgetFaults();
          } else {
            schedule(usual, retries, guardedTurn());
          }
        };
    long nanos = Collections.min(List.of(wait, Duration.ofMinutes(1))).toNanos();
    try {
      (backoff.isZero() ? usual : retries).schedule(next, nanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      stopped = true;
      forgetFaults();
    }
  }

  private Duration guardedTurn() {
    Set<Integer> owned = owned();
    try {
      ArchivedTopic before = topic;
      topic = wanted;
      if (!topic.equals(before)) {
        forgetFaults();
        reconfigured(before);
      }
      if (owned.isEmpty()) {
        forgetFaults();
        return TICK.dividedBy(5);
      }
      return turn(owned, archiver.clock().instant());
    } catch (RuntimeException | Error e) {
      // Even a lack of memory must not end a topic's archiving without a word.
      failed();
      if (!stopped) {
        problems.failed(work, e);
        report(work, Optional.of(ErrorCauses.describe(e)));
      }
      Duration doubled = backoff.isZero() ? Duration.ofSeconds(1) : backoff.multipliedBy(2);
      backoff = Collections.min(List.of(doubled, MAX_BACKOFF));
      return backoff;
    }
  }

  private void forgetFaults() {
    backoff = Duration.ZERO;
    List.copyOf(faults.keySet()).forEach(stoppedWork -> report(stoppedWork, Optional.empty()));
  }
}
