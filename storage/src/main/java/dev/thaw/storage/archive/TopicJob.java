package dev.thaw.storage.archive;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.failure.ErrorCauses;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Work on one topic that is done in bounded steps, so that a few threads serve any number of
 * topics. Each step schedules the next, so a job moves between threads but never runs on two. A job
 * with nothing to do sleeps, off all threads, until {@link #wakeIfDue} finds that it has.
 */
abstract class TopicJob {
  /** What a step returns to sleep until the job {@link #isDue}, or its orders change. */
  static final Duration SLEEP = ChronoUnit.FOREVER.getDuration();

  static final Duration MAX_BACKOFF = Duration.ofSeconds(10);

  final ArchiverContext context;

  final GroupMembership membership;
  final IdleTopics idle;
  final ProblemLog problems;

  final ArchiverContext.Listener listener;

  private final ArchiverActivity activity;
  private final Map<ArchiverActivity, String> faults = new EnumMap<>(ArchiverActivity.class);
  private volatile boolean stopped;
  private volatile ArchivedTopic wanted;

  /** The settings in use. They change only between steps. */
  ArchivedTopic topic;

  /** The pause after the last failure. It is zero while the job works. */
  private Duration backoff = Duration.ZERO;

  private Set<Integer> ownedAtLastStep = Set.of();

  /** Schedules the next step of a job that sleeps. */
  private final AtomicReference<@Nullable Runnable> wake = new AtomicReference<>();

  TopicJob(
      ArchiverActivity activity,
      ArchiverContext context,
      ArchivedTopic topic,
      GroupMembership membership,
      IdleTopics idle,
      ArchiverContext.Listener listener) {
    this.listener = listener;
    this.activity = activity;
    this.context = context;
    this.topic = topic;
    this.wanted = topic;
    this.membership = membership;
    this.idle = idle;
    this.problems = new ProblemLog(topic.name());
  }

  /** Does what is due for these partitions, and returns how long to wait before the next step. */
  abstract Duration step(Set<Integer> owned, Instant now);

  /** Whether a step would have something to do. It is asked often, and must not block. */
  abstract boolean isDue(Instant now);

  /** Forgets the table, which an operator may replace to end a fault. */
  abstract void failed();

  /** Forgets what was worked out from the settings {@code before}. */
  abstract void reconfigured(ArchivedTopic before);

  /** Frees what the job holds, since it has stopped or has no partition left. */
  void release() {}

  /** Makes the next step use these settings. */
  final void update(ArchivedTopic next) {
    // Each tick compares the settings, which is quick while they are the same instance.
    if (!next.equals(wanted)) {
      wanted = next;
    }
  }

  /** The partitions that this process works on. */
  Set<Integer> owned() {
    return membership.owned(topic.name());
  }

  /** Whether only the topic's tables are left. */
  final boolean isDeleted() {
    return !membership.topics().contains(topic.name());
  }

  /** After a failure, the job runs on {@code retries} until it has {@link #succeeded}. */
  final void start(ScheduledExecutorService usual, ScheduledExecutorService retries) {
    schedule(usual, retries, Duration.ZERO);
  }

  /** For one thread, which only reads the job's state while the job sleeps. */
  final void wakeIfDue(Instant now) {
    if (wake.get() != null && hasWork(now)) {
      wake();
    }
  }

  final boolean isAtRest(Instant now) {
    return wake.get() != null && !hasWork(now);
  }

  /** Ends the backoff. {@code fault} says why part of the work is still held back, if it is. */
  final void succeeded(Optional<String> fault) {
    backoff = Duration.ZERO;
    report(activity, fault);
  }

  /** Tells the listener when the cause changes. */
  final void report(ArchiverActivity affected, Optional<String> cause) {
    String before = cause.isPresent() ? faults.put(affected, cause.get()) : faults.remove(affected);
    if (!cause.equals(Optional.ofNullable(before))) {
      listener.stopped(topic.name(), affected, cause);
    }
  }

  final void stop() {
    stopped = true;
    wake();
  }

  /** Whether this step should end as soon as it can. */
  final boolean isCalledOff() {
    return stopped || !wanted.equals(topic);
  }

  /**
   * How long to wait after a commit, so that the table's other archivers can make one each. A
   * catalog takes one commit at a time, and the quickest archiver could otherwise win every race.
   */
  static Duration pauseForOthers(ArchiveTable table, Set<Integer> owned) {
    return table
        .takeTimeCommitting()
        .multipliedBy(Math.max(0, table.topic().partitions() - owned.size()))
        .dividedBy(owned.size());
  }

  private void schedule(
      ScheduledExecutorService usual, ScheduledExecutorService retries, Duration wait) {
    if (wait.equals(SLEEP)) {
      wake.set(() -> schedule(usual, retries, Duration.ZERO));
      if (stopped) {
        wake();
      }
      return;
    }
    Runnable next =
        () -> {
          if (stopped) {
            forgetFaults();
            release();
          } else {
            schedule(usual, retries, guardedStep());
          }
        };
    long nanos = Collections.min(List.of(wait, Duration.ofMinutes(1))).toNanos();
    try {
      (backoff.isZero() ? usual : retries).schedule(next, nanos, TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException e) {
      stopped = true;
      forgetFaults();
      release();
    }
  }

  private boolean hasWork(Instant now) {
    return isCalledOff()
        || !owned().equals(ownedAtLastStep)
        || (!ownedAtLastStep.isEmpty() && isDue(now));
  }

  private void wake() {
    Runnable next = wake.getAndSet(null);
    if (next != null) {
      next.run();
    }
  }

  private Duration guardedStep() {
    Set<Integer> owned = owned();
    ownedAtLastStep = owned;
    try {
      ArchivedTopic before = topic;
      topic = wanted;
      if (!topic.equals(before)) {
        forgetFaults();
        reconfigured(before);
      }
      if (owned.isEmpty()) {
        forgetFaults();
        release();
        return SLEEP;
      }
      return step(owned, context.clock().instant());
    } catch (RuntimeException | Error e) {
      // Even running out of memory must not end a topic's archiving silently.
      failed();
      if (!stopped) {
        problems.failed(activity, e);
        report(activity, Optional.of(ErrorCauses.describe(e)));
      }
      Duration doubled = backoff.isZero() ? Duration.ofSeconds(1) : backoff.multipliedBy(2);
      backoff = Collections.min(List.of(doubled, MAX_BACKOFF));
      return backoff;
    }
  }

  private void forgetFaults() {
    backoff = Duration.ZERO;
    List.copyOf(faults.keySet()).forEach(affected -> report(affected, Optional.empty()));
  }
}
