package dev.thaw.storage.archive.latest;

import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.ProblemLog;
import dev.thaw.storage.archive.maintain.Housekeeping;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.latest.ChangeSource;
import dev.thaw.storage.latest.LatestSettings;
import dev.thaw.storage.latest.LatestState;
import dev.thaw.storage.latest.RowLocator;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One archiver's part in keeping a topic's latest rows. For one thread at a time.
 *
 * <p>The rows are made from the archive, in rounds ({@link LatestRound}). One archiver leads: it
 * begins each round, builds the table anew when its {@link LatestState.Basis} has changed, and
 * maintains it between rounds. The others join a round that waits for their partitions. Who leads
 * only avoids double work, since {@link LatestTable} checks every commit.
 */
public final class LatestKeeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LatestKeeper.class);

  /** Each archiver that helps must read all the round's keys, which pays only in a large round. */
  public static final long MIN_SHARED_KEYS = 200_000;

  /** The leader finishes a round itself after this, since another archiver may lack the config. */
  private static final Duration MAX_WAIT_FOR_OTHERS = Duration.ofMinutes(1);

  /** What a step leaves to do. */
  public enum Next {
    MORE,
    /** The rows are behind Kafka, and wait for the archive or for other archivers. */
    WAITING,
    CAUGHT_UP
  }

  private final ArchiverContext context;
  private final ArchivedTopic topic;
  private final LatestSettings settings;
  private final ArchiverContext.Listener listener;
  private final long minShared;
  private final ArchiveTable archive;
  private final LatestTable table;
  private final ProblemLog problems;
  private final RowLocator index = new RowLocator();
  private final ConsistentEnds ends = new ConsistentEnds();
  private Instant nextCleanup = Instant.MIN;
  private long awaitedRound = -1;
  private Instant awaitedUntil = Instant.MIN;

  /** The archive must exist. The table of latest rows is created if it does not. */
  public LatestKeeper(
      ArchiverContext context,
      ArchivedTopic topic,
      ArchiverContext.Listener listener,
      long minShared) {
    this.context = context;
    this.topic = topic;
    this.settings = topic.latest().orElseThrow();
    this.listener = listener;
    this.minShared = minShared;
    this.problems = new ProblemLog(topic.name());
    this.archive = context.openToMaintain(topic);
    this.table = new LatestTable(context.catalog(), settings.table(), topic.name());
  }

  /** Applies all that is archived, alone. The archive's ends must be those of one moment. */
  public void finish() {
    Next next = Next.MORE;
    while (next == Next.MORE) {
      archive.describeTopicOrDeleted();
      next = step(archive.topic().allPartitions(), false, () -> {});
    }
  }

  /**
   * Makes one commit at most, beside those of clean-up.
   *
   * @throws CancellationException once {@code stopping} is true
   */
  public Next step(Set<Integer> owned, BooleanSupplier stopping) {
    KafkaTopic kafka = archive.describeTopicOrDeleted();
    return step(
        kafka.isDeleted() ? kafka.allPartitions() : owned,
        !kafka.isDeleted(),
        () -> {
          if (stopping.getAsBoolean()) {
            throw new CancellationException();
          }
        });
  }

  @Override
  public void close() {
    index.close();
  }

  private Next step(Set<Integer> owned, boolean followsKafka, Runnable checkStop) {
    // In this order, the archive has all the records and columns that the latest rows have.
    table.reload();
    ArchiveProgress progress = archive.refresh();
    if (!ColumnChanges.of(archive.metadata()).pending().isEmpty()) {
      // The rows are made again once the new column has its name.
      return Next.WAITING;
    }
    int partitions = archive.topic().partitions();
    List<Long> archived = IntStream.range(0, partitions).mapToObj(progress::end).toList();
    ChangeSource source =
        ChangeSource.of(
            topic.name(),
            archive.iceberg(),
            archive.forReading(),
            archive.index(),
            settings,
            topic.columns(),
            context.registry());
    Optional<LatestState> state = source.stateOf(table.iceberg());
    LatestRound round =
        new LatestRound(table, index, source, state, topic.settings().fileSize(), checkStop);
    // Topics of one pattern have different leaders, even if one archiver has every partition 0.
    boolean leads = owned.contains(Math.floorMod(topic.name().hashCode(), partitions));
    try {
      if (state.isPresent() && !state.get().waiting().isEmpty()) {
        return join(round, state.get(), owned, leads);
      } else if (leads) {
        return lead(round, archived, owned, followsKafka);
      }
      List<Long> applied = state.map(LatestState::ends).orElse(List.of());
      return owned.stream().allMatch(p -> LatestState.at(applied, p) >= progress.end(p))
          ? Next.CAUGHT_UP
          : Next.WAITING;
    } finally {
      archive.drainReadCounts(listener::read);
    }
  }

  private Next join(LatestRound round, LatestState open, Set<Integer> owned, boolean leads) {
    Instant now = context.clock().instant();
    if (awaitedRound != open.round()) {
      awaitedRound = open.round();
      awaitedUntil = now.plus(MAX_WAIT_FOR_OTHERS);
    }
    boolean takesOver = leads && now.isAfter(awaitedUntil);
    Set<Integer> share =
        open.waiting().stream().filter(p -> takesOver || owned.contains(p)).collect(toSet());
    if (share.isEmpty()) {
      return Next.WAITING;
    }
    round.join(share);
    return Next.MORE;
  }

  private Next lead(
      LatestRound round, List<Long> archived, Set<Integer> owned, boolean followsKafka) {
    Optional<LatestState> state = round.rowsBase();
    // A table that erasures keep outdating must still lose its old files.
    Optional<LatestState> stored = LatestState.of(table.iceberg());
    if (stored.isPresent() && maintain(state, round.checkStop())) {
      return Next.MORE;
    }
    List<Long> kafka =
        followsKafka ? Arrays.stream(archive.topic().highWatermarks()).boxed().toList() : archived;
    List<Long> applied = state.map(LatestState::ends).orElse(List.of());
    List<Long> reached = ends.next(kafka, archived).orElse(List.of());
    if (reached.isEmpty() && stored.isEmpty()) {
      return Next.WAITING;
    }
    // Retention and erasure must not wait for a partition whose archiving has stalled.
    List<Long> known = stored.map(LatestState::ends).orElse(List.of());
    List<Long> targets =
        IntStream.range(0, archived.size())
            .mapToObj(
                p ->
                    Math.max(
                        Math.max(LatestState.at(reached, p), LatestState.at(applied, p)),
                        Math.min(LatestState.at(known, p), archived.get(p))))
            .toList();
    if (state.isPresent()
        && ConsistentEnds.reaches(applied, targets)
        && state.get().starts().equals(round.source().starts())
        && round.source().columns().schema().sameSchema(table.iceberg().schema())) {
      return ConsistentEnds.reaches(applied, kafka) ? Next.CAUGHT_UP : Next.WAITING;
    }
    boolean isRebuild = state.isEmpty() && table.iceberg().currentSnapshot() != null;
    if (isRebuild) {
      LOG.info(
          "Building {} again, since it, its archive or its settings have changed",
          settings.table());
    }
    round.begin(targets, owned, minShared).filter(bad -> !isRebuild).ifPresent(this::report);
    return Next.MORE;
  }

  /** Returns whether it may have committed. */
  private boolean maintain(Optional<LatestState> state, Runnable checkStop) {
    MaintenanceSettings maintenance = topic.settings().activeMaintenance().orElse(null);
    if (maintenance == null) {
      return false;
    }
    long fileSize = topic.settings().fileSize();
    if (state.isPresent()
        && new LatestCompaction(table, index.files(table.iceberg()), state.get(), fileSize)
            .run(checkStop)) {
      return true;
    }
    Instant now = context.clock().instant();
    boolean cleansUp = !now.isBefore(nextCleanup);
    nextCleanup = cleansUp ? now.plus(maintenance.interval()) : nextCleanup;
    Snapshot before = table.iceberg().currentSnapshot();
    Housekeeping.run(table, maintenance, context.clock(), cleansUp);
    return !before.equals(table.iceberg().currentSnapshot());
  }

  private void report(LatestState.BadRecords bad) {
    listener.withoutKey(topic.name(), bad.withoutKey());
    if (bad.withoutKey() > 0) {
      problems.warn(
          "records without a usable key are left out of "
              + settings.table()
              + ". `thaw status` counts them");
    }
  }
}
