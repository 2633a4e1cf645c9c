package dev.thaw.storage.schedule;

import dev.thaw.storage.archive.ArchivedTopic;
import dev.thaw.storage.archive.Archiver;
import dev.thaw.storage.archive.Problems;
import dev.thaw.storage.commit.ArchiveTable;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Work on one topic that is done in bounded turns, so that a few threads serve any number of
 * topics.
 */
abstract class Job {
  /** The longest that a job sleeps before it looks at its partitions again. */
  static final Duration TICK = Duration.ofMillis(500);

  private static final Duration MAX_BACKOFF = Duration.ofSeconds(10);

  final Archiver archiver;

  final Membership membership;
  final Problems problems;

  private final String work;
  private volatile boolean stopped;
  private volatile ArchivedTopic wanted;

  /** Changes only between turns. */
  ArchivedTopic topic;

  private Duration backoff = TICK;

  Job(String work, Archiver archiver, ArchivedTopic topic, Membership membership) {
    this.work = work;
    this.archiver = archiver;
    this.topic = topic;
    this.wanted = topic;
    this.membership = membership;
    this.problems = new Problems(topic.name());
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

  final void start(ScheduledExecutorService threads) {
    schedule(threads, Duration.ZERO);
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

  private void schedule(ScheduledExecutorService threads, Duration wait) {
    try {
      threads.schedule(
          () -> {
            if (!stopped) {
              schedule(threads, guardedTurn());
            }
          },
          Collections.min(List.of(wait, Duration.ofMinutes(1))).toNanos(),
          TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      stopped = true;
    }
  }

  private Duration guardedTurn() {
    Set<Integer> owned = membership.owned(topic.name());
    try {
      ArchivedTopic before = topic;
      topic = wanted;
      if (!topic.equals(before)) {
        reconfigured(before);
      }
      Duration wait = owned.isEmpty() ? TICK.dividedBy(5) : turn(owned, archiver.clock().instant());
      backoff = TICK;
      return wait;
    } catch (RuntimeException | Error e) {
      // Even a lack of memory must not end a topic's archiving without a word.
      if (!stopped) {
        problems.failed(work, e);
      }
      failed();
      backoff = Collections.min(List.of(backoff.multipliedBy(2), MAX_BACKOFF));
      return backoff;
    }
  }
}
