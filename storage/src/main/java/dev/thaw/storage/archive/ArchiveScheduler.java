package dev.thaw.storage.archive;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.kafka.ReaderPool;
import dev.thaw.storage.threads.DaemonThreads;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/**
 * Runs a {@link CopyJob}, a {@link MaintenanceJob} and a {@link LatestJob} for each topic, on a few
 * shared threads. Its {@link GroupMembership} tells the jobs which partitions are this process's.
 * One more thread has {@link IdleTopics} look for changes, and wakes the jobs that have work.
 */
final class ArchiveScheduler implements AutoCloseable {
  private static final int COPY_THREADS = 4;
  private static final int MAINTENANCE_THREADS = 2;
  private static final int LATEST_THREADS = 2;
  private static final int RETRY_THREADS = 2;
  private static final Duration TICK = Duration.ofMillis(100);
  private static final Duration MAX_DRAIN = Duration.ofSeconds(15);

  private final ArchiverContext context;
  private final ArchiverContext.Listener listener;
  private final GroupMembership membership;
  private final IdleTopics idle;
  private final ReaderPool readers;
  private final ProblemLog problems = new ProblemLog("topics");
  private final ScheduledThreadPoolExecutor ticker = threads("thaw-archive-tick", 1);
  private final ScheduledThreadPoolExecutor copiers = threads("thaw-archive", COPY_THREADS);
  private final ScheduledThreadPoolExecutor maintainers =
      threads("thaw-maintain", MAINTENANCE_THREADS);

  private final ScheduledThreadPoolExecutor upserters = threads("thaw-latest", LATEST_THREADS);

  /** Failing jobs run here, because each try may last until a timeout and would delay others. */
  private final ScheduledThreadPoolExecutor retriers = threads("thaw-retry", RETRY_THREADS);

  private final Map<String, List<TopicJob>> jobs = new ConcurrentHashMap<>();

  ArchiveScheduler(ArchiverContext context, ArchiverContext.Listener listener) {
    this.context = context;
    this.listener = listener;
    this.membership = GroupMembership.join(context);
    this.idle = new IdleTopics(context, membership);
    this.readers = new ReaderPool(context::newReader);
    ticker.scheduleAtFixedRate(this::tick, 0, TICK.toMillis(), MILLISECONDS);
  }

  static ScheduledThreadPoolExecutor threads(String name, int count) {
    ScheduledThreadPoolExecutor threads =
        new ScheduledThreadPoolExecutor(count, new DaemonThreads(name));
    threads.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return threads;
  }

  ArchiverContext context() {
    return context;
  }

  /** The topics that are being archived. */
  Set<String> topics() {
    return membership.topics();
  }

  /**
   * Starts jobs for new topics, updates the others, and stops those of topics that are left out. A
   * topic that is not {@code inKafka} only has its table maintained.
   */
  void workOn(List<ArchivedTopic> topics, Set<String> inKafka) {
    Set<String> names = topics.stream().map(ArchivedTopic::name).collect(toSet());
    for (String name : Set.copyOf(jobs.keySet())) {
      if (!names.contains(name)) {
        requireNonNull(jobs.remove(name)).forEach(TopicJob::stop);
      }
    }
    for (ArchivedTopic topic : topics) {
      jobs.computeIfAbsent(topic.name(), name -> start(topic)).forEach(job -> job.update(topic));
    }
    membership.subscribe(inKafka.stream().filter(names::contains).collect(toSet()));
  }

  /** Tells a test whether all jobs sleep, and none is about to wake. */
  boolean isAtRest() {
    Instant now = context.clock().instant();
    return jobs.values().stream().flatMap(List::stream).allMatch(job -> job.isAtRest(now));
  }

  /** A step under way commits what it has read. A rewrite is given up, which loses nothing. */
  @Override
  public void close() {
    jobs.values().forEach(ofTopic -> ofTopic.forEach(TopicJob::stop));
    ticker.shutdown();
    copiers.shutdown();
    maintainers.shutdown();
    upserters.shutdown();
    retriers.shutdown();
    try {
      copiers.awaitTermination(MAX_DRAIN.toMillis(), MILLISECONDS);
      maintainers.awaitTermination(2, SECONDS);
      upserters.awaitTermination(2, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    copiers.shutdownNow();
    maintainers.shutdownNow();
    upserters.shutdownNow();
    retriers.shutdownNow();
    membership.close();
    readers.close();
  }

  private void tick() {
    try {
      Instant now = context.clock().instant();
      jobs.values().forEach(ofTopic -> ofTopic.forEach(job -> job.wakeIfDue(now)));
      idle.look();
    } catch (RuntimeException | Error e) {
      problems.failed("Scheduling", e);
    }
  }

  private List<TopicJob> start(ArchivedTopic topic) {
    TopicJob copy = new CopyJob(context, topic, membership, idle, readers, listener);
    TopicJob maintain = new MaintenanceJob(context, topic, membership, idle, listener);
    TopicJob latest = new LatestJob(context, topic, membership, idle, listener);
    copy.start(copiers, retriers);
    maintain.start(maintainers, retriers);
    latest.start(upserters, retriers);
    return List.of(copy, maintain, latest);
  }
}
