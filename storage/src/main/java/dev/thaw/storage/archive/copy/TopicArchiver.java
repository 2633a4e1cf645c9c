package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveCreator;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.maintain.ColumnRefill;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.trim.TrimPlan;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.safety.claims.MissingHistory;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.write.RecordRows;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** Archives and trims some partitions of one topic, a step at a time. For one thread at a time. */
public final class TopicArchiver {
  private static final Duration REFILL_PAUSE = Duration.ofMinutes(1);

  private final ArchiverContext archiver;
  private final ArchivedTopic topic;
  private final ArchiverContext.Listener listener;
  private final ProblemLog problems;
  private final ArchiveTable table;
  private final RecordRows rows;
  private final ArchiveClaims claims;
  private final TombstoneWatch tombstones;
  private final Optional<ColumnRefill> refill;
  private Instant nextRefill = Instant.MIN;
  private Optional<MissingHistory> missing = Optional.empty();
  private @Nullable CatchUpRun catchUp;
  private @Nullable CopyPlan plan;

  /** Creates the table if there is none. */
  public TopicArchiver(
      ArchiverContext archiver,
      ArchivedTopic topic,
      ArchiverContext.Listener listener,
      ProblemLog problems) {
    this.archiver = archiver;
    this.topic = topic;
    this.listener = listener;
    this.problems = problems;
    this.claims = new ArchiveClaims(archiver, topic, problems);
    SourceTopic source = SourceTopic.describe(archiver.admin(), topic.name());
    Table iceberg =
        ArchiveCreator.loadOrCreate(
            archiver.catalog(),
            topic.table(),
            source,
            topic.settings().from(),
            () -> claims.past(source));
    this.table = new ArchiveTable(iceberg, source, archiver.clock());
    this.tombstones = new TombstoneWatch(table, archiver.clock(), problems);
    this.refill =
        archiver
            .refill(topic, table)
            .filter(unused -> !topic.settings().pauses(ArchiverActivity.MAINTENANCE));
    // Before anything is written to it.
    table.refresh();
    this.rows =
        new RecordRows(
            table.iceberg(), topic.settings().partitionBy(), topic.columns(), archiver.registry());
  }

  public ArchiveTable table() {
    return table;
  }

  /**
   * Commits one step towards the offsets that were stable when this run began. Returns false when
   * they are reached, and then the next call begins a new run.
   */
  public boolean step(TopicReader reader, IntPredicate owned, BooleanSupplier stopping) {
    if (catchUp == null) {
      catchUp =
          new CatchUpRun(table, rows, tombstones, topic.settings(), archiver.clock(), listener);
    }
    plan = catchUp.plan(reader, owned);
    missing = claims.check(table, plan);
    if (missing.isEmpty()) {
      claims.update(table);
    }
    if (tryToRefill(ColumnRefill::turnIfCheap)) {
      return true;
    }
    // Where another engine maintains the table, this is all that would fill a large one.
    if (plan.tasks().isEmpty()
        && topic.settings().maintenance().isEmpty()
        && tryToRefill(work -> work.turn(owned))) {
      catchUp = null;
      return true;
    }

    if (plan.tasks().isEmpty()) {
      catchUp = null;
      if (table.iceberg().currentSnapshot() != null) {
        rows.missingPartitionColumn()
            .ifPresent(
                column ->
                    problems.warn(
                        "partition-by is not applied while the table has no column " + column));
      }
      return false;
    }
    catchUp.advance(plan, reader, stopping);
    return true;
  }

  /**
   * Returns whether the table may have changed, so that the plan is out of date. A failure holds up
   * no record.
   */
  private boolean tryToRefill(Predicate<ColumnRefill> turn) {
    Instant now = archiver.clock().instant();
    try {
      return !now.isBefore(nextRefill) && refill.filter(turn).isPresent();
    } catch (RuntimeException e) {
      problems.failed("Filling a new column", e);
      nextRefill = now.plus(REFILL_PAUSE);
      return true;
    }
  }

  /** Steps until this run's offsets are reached. */
  public void catchUp(TopicReader reader) {
    boolean more = true;
    while (more) {
      more = step(reader, partition -> true, () -> false);
    }
  }

  /** As of the last step. */
  public List<PartitionNotice> faults() {
    return Stream.concat(
            missing
                .map(
                    history ->
                        new PartitionNotice(
                            history.partition(),
                            PartitionNotice.Kind.MISSING_HISTORY,
                            "has lost history, so nothing is trimmed: " + history))
                .stream(),
            plan == null ? Stream.empty() : plan.faults().stream())
        .toList();
  }

  /** Plans the trim of the partitions that the last step found sound, if the topic is trimmed. */
  public Optional<PendingTrim> planTrim() {
    CopyPlan last = plan;
    if (last == null || missing.isPresent() || topic.settings().pauses(ArchiverActivity.TRIMMING)) {
      return Optional.empty();
    }
    return topic
        .settings()
        .trim()
        .map(
            rule ->
                new PendingTrim(
                    archiver,
                    table,
                    claims,
                    problems,
                    TrimPlan.of(table, rule, last.sound(), archiver.clock().instant())));
  }

  /** Whether some partition has about a file's worth waiting. */
  public boolean hasFullFile(IntPredicate owned) {
    long[] ends = table.topic().lastStableOffsets();
    ArchiveProgress progress = table.progress();
    double bytesPerOffset =
        table.index().all().stream()
            .max(Comparator.comparingLong(file -> file.file().recordCount()))
            .map(
                file -> (double) file.file().fileSizeInBytes() / (double) file.file().recordCount())
            .orElse(100.0);
    return IntStream.range(0, ends.length)
        .filter(owned)
        .anyMatch(
            partition ->
                (double) (ends[partition] - progress.end(partition)) * bytesPerOffset
                    >= (double) topic.settings().fileSize());
  }
}
