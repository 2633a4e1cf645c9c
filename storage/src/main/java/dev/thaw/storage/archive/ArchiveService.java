package dev.thaw.storage.archive;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.failure.ErrorCauses;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Archives the configured topics until it is closed, and retries whatever it cannot reach. Its one
 * thread lists the topics every two seconds and gives them to an {@link ArchiveScheduler}.
 *
 * <p>A record's path starts at its topic's {@link CopyJob}, which calls {@code TopicArchiver.step}.
 * That polls Kafka and writes Parquet files ({@code CopyStep}), and then commits the files together
 * with their offsets ({@code ArchiveTable.append}). The commit alone makes archiving exactly once,
 * so nothing in this package has to prevent two processes from copying the same partition.
 */
public final class ArchiveService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveService.class);
  private static final Duration DISCOVER_EVERY = Duration.ofSeconds(2);

  private static final Duration SEARCH_EVERY = Duration.ofMinutes(10);

  private final ArchiveSources sources;
  private final ArchiverContext.Listener listener;
  private final ScheduledThreadPoolExecutor discovery =
      ArchiveScheduler.threads("thaw-archive-topics", 1);
  private final ProblemLog problems = new ProblemLog("topics");
  private final Map<String, Boolean> skipped =
      Caffeine.newBuilder()
          .maximumSize(100_000)
          .expireAfterWrite(Duration.ofMinutes(1))
          .<String, Boolean>build()
          .asMap();

  /** The topics that were found not to be compacted, and need no further check. */
  private final Set<String> uncompacted = new HashSet<>();

  private Set<String> absent = Set.of();
  private volatile @Nullable ArchiveScheduler scheduler;

  /** Deleted topics that a pattern archived. They are sought again when the topics change. */
  private volatile Set<String> deleted = Set.of();

  private List<ArchivedTopic> searchedFor = List.of();
  private volatile Instant nextSearch = Instant.MIN;

  /** The topics for which the listener has been told that the archiver cannot start. */
  private final Set<String> waiting = new HashSet<>();

  /** Closes {@code sources} when it is closed. */
  public ArchiveService(ArchiveSources sources, ArchiverContext.Listener listener) {
    this.sources = sources;
    this.listener = listener;
  }

  public ArchiveService start() {
    sources.claims().keepFresh();
    discovery.scheduleWithFixedDelay(this::discover, 0, DISCOVER_EVERY.toMillis(), MILLISECONDS);
    return this;
  }

  /** Applies changed settings at once: a pause must not wait for the brokers or the catalog. */
  public synchronized void reconfigure() {
    skipped.clear();
    nextSearch = Instant.MIN;
    ArchiveScheduler working = scheduler;
    if (working != null) {
      workOn(working.context(), Set.copyOf(working.topics()));
    }
  }

  @Override
  public void close() {
    discovery.shutdown();
    synchronized (this) {
      if (scheduler != null) {
        scheduler.close();
      }
    }
    sources.close();
  }

  private void discover() {
    try {
      Set<String> existing = sources.topicNames();
      List<ArchivedTopic> wanted = sources.archived(existing);
      ArchiverContext context = context(wanted);
      Set<String> missing =
          names(wanted.stream().filter(topic -> !existing.contains(topic.name())));
      missing.stream()
          .filter(name -> !absent.contains(name))
          .forEach(name -> LOG.warn("Topic {} does not exist. It is archived once it does", name));
      absent = missing;
      uncompacted.retainAll(existing);
      Stream<ArchivedTopic> present =
          wanted.stream().filter(topic -> existing.contains(topic.name()));
      workOn(context, names(present.filter(topic -> isEligible(context, topic))));
      // Deleted topics get their jobs next time, so that a long search delays no archiving.
      findDeleted(context, wanted, existing);
    } catch (RuntimeException | Error e) {
      if (!discovery.isShutdown()) {
        problems.failed("Discovery", e);
      }
    }
  }

  /** Reports a catalog that cannot be opened, since no topic has a job yet that could. */
  private ArchiverContext context(List<ArchivedTopic> wanted) {
    try {
      ArchiverContext context = sources.context(ArchiveSources.Use.CONTINUOUS);
      waiting.forEach(name -> listener.stopped(name, ArchiverActivity.ARCHIVING, Optional.empty()));
      waiting.clear();
      return context;
    } catch (RuntimeException e) {
      if (scheduler == null) {
        wanted.forEach(topic -> waiting.add(topic.name()));
        Optional<String> cause = Optional.of(ErrorCauses.describe(e));
        waiting.forEach(name -> listener.stopped(name, ArchiverActivity.ARCHIVING, cause));
      }
      throw e;
    }
  }

  private void findDeleted(
      ArchiverContext context, List<ArchivedTopic> wanted, Set<String> existing) {
    Instant now = context.clock().instant();
    if (wanted.equals(searchedFor) && now.isBefore(nextSearch)) {
      return;
    }
    searchedFor = wanted;
    nextSearch = now.plus(SEARCH_EVERY);
    try {
      deleted = names(sources.deleted(context.catalog(), existing).stream());
    } catch (RuntimeException e) {
      nextSearch = now.plus(DISCOVER_EVERY.multipliedBy(5));
      problems.failed("Discovery", e);
    }
  }

  private boolean isEligible(ArchiverContext context, ArchivedTopic topic) {
    ArchiveScheduler working = scheduler;
    if (working != null
        && working.topics().contains(topic.name())
        && (topic.evenIfCompacted() || uncompacted.contains(topic.name()))) {
      return true;
    }
    try {
      if (!skipped.containsKey(topic.name()) && topic.isEligible(context.admin())) {
        if (!topic.evenIfCompacted()) {
          uncompacted.add(topic.name());
        }
        return true;
      }
      skipped.putIfAbsent(topic.name(), true);
    } catch (RuntimeException e) {
      problems.failed("Discovery", e);
    }
    return false;
  }

  private synchronized void workOn(ArchiverContext context, Set<String> names) {
    if (discovery.isShutdown()) {
      return;
    }
    // Two archivers that start on a new catalog may each have made a group id. The last one wins.
    if (scheduler != null && !scheduler.context().group().equals(context.group())) {
      scheduler.close();
      scheduler = null;
    }
    if (scheduler == null) {
      LOG.info("Archiving in consumer group {}", context.group());
      scheduler = new ArchiveScheduler(context, listener);
    }
    // The settings are read under the lock, so that older ones never replace newer ones.
    Set<String> all = new HashSet<>(names);
    all.addAll(deleted);
    scheduler.workOn(sources.archived(all), names);
  }

  private static Set<String> names(Stream<ArchivedTopic> topics) {
    return topics.map(ArchivedTopic::name).collect(toSet());
  }
}
