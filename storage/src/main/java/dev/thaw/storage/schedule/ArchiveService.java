package dev.thaw.storage.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.archive.ArchivedTopic;
import dev.thaw.storage.archive.Archiver;
import dev.thaw.storage.archive.Problems;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Archives until it is closed. It keeps trying whatever it cannot reach, and looks for new topics.
 */
public final class ArchiveService implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArchiveService.class);
  private static final Duration DISCOVER_EVERY = Duration.ofSeconds(2);

  private final ArchiveSources sources;
  private final Archiver.Listener listener;
  private final ScheduledThreadPoolExecutor discovery = Crew.threads("thaw-archive-topics", 1);
  private final Problems problems = new Problems("topics");
  private final Map<String, Boolean> passedOver =
      Caffeine.newBuilder()
          .maximumSize(100_000)
          .expireAfterWrite(Duration.ofMinutes(1))
          .<String, Boolean>build()
          .asMap();

  /** The topics that were seen not to be compacted. */
  private final Set<String> plain = new HashSet<>();

  private Set<String> absent = Set.of();
  private volatile @Nullable Crew crew;

  /** Closes {@code sources} when it is closed. */
  public ArchiveService(ArchiveSources sources, Archiver.Listener listener) {
    this.sources = sources;
    this.listener = listener;
  }

  public ArchiveService start() {
    discovery.scheduleWithFixedDelay(this::discover, 0, DISCOVER_EVERY.toMillis(), MILLISECONDS);
    return this;
  }

  /** Passes changed settings on at once: a pause must not wait for the brokers or the catalog. */
  public synchronized void reconfigure() {
    passedOver.clear();
    Crew working = crew;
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
      Archiver archiver = sources.archiver(ArchiveSources.Use.CONTINUOUS);
      List<ArchivedTopic> wanted = sources.archived(existing);
      Set<String> missing =
          wanted.stream()
              .map(ArchivedTopic::name)
              .filter(name -> !existing.contains(name))
              .collect(toSet());
      missing.stream()
          .filter(name -> !absent.contains(name))
          .forEach(name -> LOG.warn("Topic {} does not exist. It is archived once it does", name));
      absent = missing;
      plain.retainAll(existing);
      workOn(
          archiver,
          wanted.stream()
              .filter(topic -> existing.contains(topic.name()) && isTaken(archiver, topic))
              .map(ArchivedTopic::name)
              .collect(toSet()));
    } catch (RuntimeException e) {
      if (!discovery.isShutdown()) {
        problems.failed("Discovery", e);
      }
    }
  }

  private boolean isTaken(Archiver archiver, ArchivedTopic topic) {
    Crew working = crew;
    if (working != null
        && working.topics().contains(topic.name())
        && (topic.evenIfCompacted() || plain.contains(topic.name()))) {
      return true;
    }
    try {
      if (!passedOver.containsKey(topic.name()) && archiver.takes(topic)) {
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

  private synchronized void workOn(Archiver archiver, Set<String> names) {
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
      crew = new Crew(archiver, listener);
    }
    // Looked up under the lock, so that older settings never replace newer ones.
    crew.workOn(
        sources.archived(names).stream().filter(topic -> names.contains(topic.name())).toList());
  }
}
