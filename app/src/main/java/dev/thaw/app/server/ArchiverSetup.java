package dev.thaw.app.server;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.codec.RegistryUnavailableException;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.storage.archive.ArchiveOnceRun;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Builds the archiver's clients from a config, and runs {@code thaw archive --once}. */
public final class ArchiverSetup {

  private static final Duration MAX_REGISTRY_WAIT = Duration.ofMinutes(5);
  private static final Duration REGISTRY_PAUSE = Duration.ofSeconds(2);

  private ArchiverSetup() {}

  public static ArchiveSources sources(ThawConfig config) {
    return sources(() -> config);
  }

  static ArchiveSources sources(Supplier<ThawConfig> live) {
    ThawConfig config = live.get();
    return new ArchiveSources(
        config.kafka().clientProperties(),
        config.kafka().newAdmin(),
        config.catalog(),
        new SchemaRegistry(config.registry()),
        config.archiver(),
        config.deployment(),
        existing -> live.get().topics().archived(existing),
        () -> live.get().topics().archivesByPattern());
  }

  /** Archives every topic once, and returns whether none had a fault. A fault stops no other. */
  public static boolean once(
      ThawConfig config,
      ArchiverContext.Listener listener,
      BiConsumer<ArchivedTopic, ArchiveReport> finished) {
    return once(config, name -> true, listener, finished);
  }

  /** Archives only the {@code wanted} topics once. */
  public static boolean once(
      ThawConfig config,
      Predicate<String> wanted,
      ArchiverContext.Listener listener,
      BiConsumer<ArchivedTopic, ArchiveReport> finished) {
    try (ArchiveSources sources = sources(config)) {
      Set<String> existing = sources.topicNames();
      ArchiverContext archiver = sources.context(ArchiveSources.Use.ONCE);
      List<ArchiveOnceRun> runs = new ArrayList<>();
      sources.archived(existing).stream()
          .filter(topic -> wanted.test(topic.name()))
          .forEach(topic -> runs.add(new ArchiveOnceRun(archiver, topic, listener)));
      List<ArchiveOnceRun> waiting = attempt(archiver, runs, true, finished);
      for (ArchivedTopic deleted : sources.deleted(archiver.catalog(), existing)) {
        if (wanted.test(deleted.name())) {
          ArchiveOnceRun run = new ArchiveOnceRun(archiver, deleted, listener);
          runs.add(run);
          tryStep(run, ArchiveOnceRun::maintain);
          finished.accept(deleted, run.report());
        }
      }
      Instant deadline = Instant.now().plus(MAX_REGISTRY_WAIT);
      while (!waiting.isEmpty()) {
        LockSupport.parkNanos(REGISTRY_PAUSE.toNanos());
        waiting = attempt(archiver, waiting, Instant.now().isBefore(deadline), finished);
      }
      return runs.stream().allMatch(run -> run.report().faults().isEmpty());
    }
  }

  /** Archives, trims and maintains. Returns the runs that must wait for the schema registry. */
  private static List<ArchiveOnceRun> attempt(
      ArchiverContext archiver,
      List<ArchiveOnceRun> runs,
      boolean mayWait,
      BiConsumer<ArchivedTopic, ArchiveReport> finished) {
    List<ArchiveOnceRun> waiting = new ArrayList<>();
    List<ArchiveOnceRun> archived = new ArrayList<>();
    for (ArchiveOnceRun run : runs) {
      try {
        if (!run.topic().isEligible(archiver.admin())) {
          continue;
        }
        run.archive();
      } catch (RuntimeException | OutOfMemoryError e) {
        if (mayWait && e instanceof RegistryUnavailableException) {
          run.postpone(e);
          waiting.add(run);
          continue;
        }
        run.fail(e);
      }
      archived.add(run);
    }
    archived.forEach(run -> tryStep(run, ArchiveOnceRun::trim));
    for (ArchiveOnceRun run : archived) {
      tryStep(run, ArchiveOnceRun::maintain);
      finished.accept(run.topic(), run.report());
    }
    return waiting;
  }

  private static void tryStep(ArchiveOnceRun run, Consumer<ArchiveOnceRun> step) {
    try {
      step.accept(run);
    } catch (RuntimeException | OutOfMemoryError e) {
      run.fail(e);
    }
  }
}
