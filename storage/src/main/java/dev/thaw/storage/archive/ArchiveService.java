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
 * Archives until it is closed. It keeps trying whatever it cannot reach, and looks for new topics.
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
  private final Map<String, Boolean> passedOver =
      Caffeine.newBuilder()
          .maximumSize(100_000)
          .expireAfterWrite(Duration.ofMinutes(1))
          .<String, Boolean>build()
          .asMap();

  /** The topics that were seen not to be compacted. */
  private final Set<String> plain = new HashSet<>();

  private Set<String> absent = Set.of();
  private volatile @Nullable ArchiveScheduler crew;

  /**
   * A pattern's topics that are left only as tables. They are sought again when the others change.
   */
  private volatile Set<String> deleted = Set.of();

  private List<ArchivedTopic> soughtFor = List.of();
  private volatile Instant nextSearch = Instant.MIN;

  /** The topics that were told that the archiver cannot start. */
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

  /** Passes changed settings on at once: a pause must not wait for the brokers or the catalog. */
  public synchronized void reconfigure() {
    passedOver.clear();
    nextSearch = Instant.MIN;
    ArchiveScheduler working = crew;
    if (working != null) {
      workOn(working.archiver(), Set.copyOf(working.topics()));
    }
  }

  @Override
  public void close() {
    discovery.shutdown();
    synchronized (this) {
      if (crew != null) {
        crew.close();
      }
    }
    sources.close();
  }

  private void discover() {
    try {
      Set<String> existing = sources.topicNames();
      List<ArchivedTopic> wanted = sources.archived(existing);
      ArchiverContext archiver = archiver(wanted);
      Set<String> missing =
          names(wanted.stream().filter(topic -> !existing.contains(topic.name())));
      missing.stream()
          .filter(name -> !absent.contains(name))
          .forEach(name -> LOG.warn("Topic {} does not exist. It is archived once it does", name));
      absent = missing;
      plain.retainAll(existing);
      Stream<ArchivedTopic> present =
          wanted.stream().filter(topic -> existing.contains(topic.name()));
      workOn(archiver, names(present.filter(topic -> isTaken(archiver, topic))));
      // The next round takes them on, so that a long search keeps no topic from being archived.
      findDeleted(archiver, wanted, existing);
    } catch (RuntimeException | Error e) {
      if (!discovery.isShutdown()) {
        problems.failed("Discovery", e);
      }
    }
  }

  /** While the catalog cannot be opened, no topic has a job that could say so. */
  private ArchiverContext archiver(List<ArchivedTopic> wanted) {
    try {
      ArchiverContext archiver = sources.archiver(ArchiveSources.Use.CONTINUOUS);
      waiting.forEach(name -> listener.stopped(name, ArchiverActivity.ARCHIVING, Optional.empty()));
      waiting.clear();
      return archiver;
    } catch (RuntimeException e) {
      if (crew == null) {
        wanted.forEach(topic -> waiting.add(topic.name()));
        Optional<String> cause = Optional.of(ErrorCauses.describe(e));
        waiting.forEach(name -> listener.stopped(name, ArchiverActivity.ARCHIVING, cause));
      }
      throw e;
    }
  }

  private void findDeleted(
      ArchiverContext archiver, List<ArchivedTopic> wanted, Set<String> existing) {
    Instant now = archiver.clock().instant();
    if (wanted.equals(soughtFor) && now.isBefore(nextSearch)) {
      return;
    }
    soughtFor = wanted;
    nextSearch = now.plus(SEARCH_EVERY);
    try {
      deleted = names(sources.deleted(archiver.catalog(), existing).stream());
    } catch (RuntimeException e) {
      nextSearch = now.plus(DISCOVER_EVERY.multipliedBy(5));
      problems.failed("Discovery", e);
    }
  }

  private boolean isTaken(ArchiverContext archiver, ArchivedTopic topic) {
    ArchiveScheduler working = crew;
    if (working != null
        && working.topics().contains(topic.name())
        && (topic.evenIfCompacted() || plain.contains(topic.name()))) {
      return true;
    }
    try {
      if (!passedOver.containsKey(topic.name()) && topic.isTaken(archiver.admin())) {
        if (!topic.evenIfCompacted()) {
          plain.add(topic.name());
        }
        return true;
      }
      passedOver.putIfAbsent(topic.name(), true);
    } catch (RuntimeException e) {
      problems.failed("Discovery", e);
    }
    return false;
  }

  private synchronized void workOn(ArchiverContext archiver, Set<String> names) {
    if (discovery.isShutdown()) {
      return;
    }
    // Two archivers that start on a new catalog may each have made a group id. The last one stands.
    if (crew != null && !crew.archiver().group().equals(archiver.group())) {
      crew.close();
      crew = null;
    }
    if (crew == null) {
      LOG.info("Archiving in consumer group {}", archiver.group());
      crew = new ArchiveScheduler(archiver, listener);
    }
    // Looked up under the lock, so that older settings never replace newer ones.
    Set<String> all = new HashSet<>(names);
    all.addAll(deleted);
    crew.workOn(sources.archived(all), names);
  }

  private static Set<String> names(Stream<ArchivedTopic> topics) {
    return topics.map(ArchivedTopic::name).collect(toSet());
  }
}
