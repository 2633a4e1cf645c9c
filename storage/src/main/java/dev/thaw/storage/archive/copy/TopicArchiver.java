package dev.thaw.storage.archive.copy;

import dev.thaw.codec.TypedColumns;
import dev.thaw.storage.archive.commit.ArchiveCreator;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.BloomFilterSetup;
import dev.thaw.storage.archive.commit.CoverageAdvance;
import dev.thaw.storage.archive.maintain.ColumnRefill;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.archive.trim.TrimFileCheck;
import dev.thaw.storage.archive.trim.TrimPlan;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicSample;
import dev.thaw.storage.kafka.TopicState;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.safety.claims.MissingHistory;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.write.RecordRowWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Archives some partitions of one topic, a step at a time. For one thread at a time.
 *
 * <p>Each {@link #step} does three things:
 *
 * <ol>
 *   <li>{@link CopyPlan#of} reads from the table where each partition's archive ends.
 *   <li>{@link CopyStep#copyToFiles} polls Kafka from there and writes data files, which nobody
 *       sees yet.
 *   <li>{@link ArchiveTable#append} commits the files and the new archive ends together, for each
 *       partition whose coverage is still what the plan saw.
 * </ol>
 *
 * <p>Only the table remembers offsets. After a crash or a lost race, the next plan starts from what
 * was really committed, so no record is skipped or repeated.
 */
public final class TopicArchiver {
  private static final Logger LOG = LoggerFactory.getLogger(TopicArchiver.class);
  private static final Duration REFILL_PAUSE = Duration.ofMinutes(1);
  private static final int MAX_IDLE_STEPS = 3;

  /** The steps towards the last stable offsets as they were at one moment. */
  private final class CatchUp {
    final Instant began = context.clock().instant();
    final long[] targets = table.describeTopicAgain().lastStableOffsets();
    List<PartitionCopyTask> previousTasks = List.of();
    int idleSteps;
    long totalOffsets;
  }

  private final ArchiverContext context;
  private final ArchivedTopic topic;
  private final ArchiverContext.Listener listener;
  private final ProblemLog problems;
  private final ArchiveTable table;
  private final TrimFileCheck trimFiles;
  private final RecordRowWriter rows;
  private final ArchiveClaims claims;
  private final TombstoneWatch tombstones;
  private final CodecWatch codecs;
  private final BloomFilterSetup bloomFilters;
  private final Optional<ColumnRefill> refill;
  private Instant nextRefill = Instant.MIN;
  private Optional<MissingHistory> missing = Optional.empty();
  private @Nullable CatchUp catchUp;
  private @Nullable CopyPlan lastPlan;
  private Optional<TopicState> caughtUpWith = Optional.empty();

  /** Creates the table if there is none. */
  public TopicArchiver(
      ArchiverContext context,
      ArchivedTopic topic,
      ArchiverContext.Listener listener,
      ProblemLog problems) {
    this.context = context;
    this.topic = topic;
    this.listener = listener;
    this.problems = problems;
    this.claims = new ArchiveClaims(context, topic, problems);
    KafkaTopic source = KafkaTopic.describe(context.admin(), topic.name());
    Table iceberg =
        ArchiveCreator.loadOrCreate(
            context.catalog(),
            topic.table(),
            source,
            topic.settings().from(),
            () -> claims.knownHistory(source));
    this.table = new ArchiveTable(iceberg, source, context.clock());
    this.trimFiles = new TrimFileCheck(table);
    this.tombstones = new TombstoneWatch(table, context.clock(), problems);
    this.codecs = new CodecWatch(context, table, problems);
    this.refill =
        context
            .refill(topic, table)
            .filter(unused -> !topic.settings().pauses(ArchiverActivity.MAINTENANCE));
    table.outliveDroppedColumns();
    // This checks that the table is this topic's, before anything is written to it.
    table.refresh();
    this.bloomFilters = new BloomFilterSetup(topic.settings().bloomFilters());
    bloomFilters.applyTo(table);
    this.rows =
        new RecordRowWriter(
            iceberg,
            topic.settings().partitionBy(),
            topic.columns(),
            topic.settings().store(),
            context.registry());
  }

  public ArchiveTable table() {
    return table;
  }

  /**
   * Commits one step towards the offsets that were stable when this run began. Returns false when
   * they are reached, and then the next call begins a new run.
   */
  public boolean step(TopicReader reader, IntPredicate owned, BooleanSupplier stopping) {
    CatchUp run = catchUp == null ? new CatchUp() : catchUp;
    catchUp = run;
    CopyPlan plan = plan(run, reader, owned);
    lastPlan = plan;
    missing = claims.check(table, plan);
    if (missing.isEmpty()) {
      claims.update(table);
    }
    if (tryToFillColumn(ColumnRefill::stepIfCheap)) {
      return true;
    }
    if (!plan.tasks().isEmpty()) {
      copyAndCommit(run, plan, reader, stopping);
      return true;
    }
    catchUp = null;
    caughtUpWith = Optional.of(TopicState.of(table.topic(), plan.logStarts(), run.targets));
    // If another engine maintains the table, nothing else would refill a large one.
    if (topic.settings().maintenance().isEmpty() && tryToFillColumn(work -> work.step(owned))) {
      return true;
    }
    if (table.iceberg().currentSnapshot() != null) {
      warnOfMissingColumns();
    }
    return false;
  }

  private void warnOfMissingColumns() {
    Optional<String> column = rows.missingPartitionColumn();
    if (column.isPresent()) {
      problems.warn("partition-by is not applied while the table has no column " + column.get());
    }
    for (String name : bloomFilters.unmatched(table.iceberg())) {
      problems.warn(
          "bloom-filters names %s, which is no column that can have a filter. `thaw doctor` gives the nearest"
              .formatted(name));
    }
  }

  /** Each plan starts from what the table has, so a lost race only makes the next one shorter. */
  private CopyPlan plan(CatchUp run, TopicReader reader, IntPredicate owned) {
    Map<Integer, Long> targets = new HashMap<>(KafkaTopic.byPartition(run.targets));
    targets.keySet().removeIf(partition -> !owned.test(partition));
    CopyPlan plan = CopyPlan.of(table, reader, targets);
    MissingTopicId.check(table, reader, plan);
    rows.prepare();
    if (plan.tasks().isEmpty()) {
      listener.progress(topic.name(), run.totalOffsets, run.totalOffsets);
      tombstones.caughtUp(plan, run.began);
      plan.removeSpentPolicy(table);
    }
    return plan;
  }

  private void copyAndCommit(
      CatchUp run, CopyPlan plan, TopicReader reader, BooleanSupplier stopping) {
    run.idleSteps = plan.tasks().equals(run.previousTasks) ? run.idleSteps + 1 : 0;
    run.previousTasks = plan.tasks();
    if (run.idleSteps >= MAX_IDLE_STEPS) {
      throw new IllegalStateException("the brokers keep refusing offsets that they say they have");
    }
    long left = plan.tasks().stream().mapToLong(task -> task.offsets().size()).sum();
    run.totalOffsets = Math.max(run.totalOffsets, left);
    if (plan.progress().coverage().values().stream()
        .allMatch(coverage -> coverage.end() == coverage.start())) {
      rows.learn(
          () -> TopicSample.read(reader, topic.name(), plan.offsets(), TypedColumns.SAMPLE_BYTES));
    }
    LongPredicate goOn =
        read -> {
          listener.progress(topic.name(), run.totalOffsets - left + read, run.totalOffsets);
          return !stopping.getAsBoolean();
        };
    CopyStep step = new CopyStep(context, topic, table, rows, tombstones, goOn);
    List<CoverageAdvance> advances = step.copyToFiles(plan.tasks(), reader);
    table.append(advances).forEach(this::committed);
    if (step.interruption().isPresent()) {
      run.previousTasks = List.of();
      throw step.interruption().get();
    }
    if (!stopping.getAsBoolean()) {
      codecs.after(plan.tasks());
    }
  }

  private void committed(CoverageAdvance advance) {
    listener.committed(topic.name(), advance.records(), advance.undecoded());
    List<Range> known = advance.before().map(OffsetCoverage::holes).orElse(List.of());
    for (Range hole : advance.after().holes()) {
      if (!known.contains(hole)) {
        LOG.error(
            "Hole in {} partition {}: Kafka dropped offsets {} before they were archived. Archive"
                + " more often, or raise the topic's retention",
            topic.name(),
            advance.partition(),
            hole);
      }
    }
  }

  /** Returns whether the table may have changed since the plan. A failure holds up no record. */
  private boolean tryToFillColumn(Predicate<ColumnRefill> step) {
    Instant now = context.clock().instant();
    try {
      return table.lostColumns().isEmpty()
          && !now.isBefore(nextRefill)
          && refill.filter(step).isPresent();
    } catch (RuntimeException e) {
      problems.failed("Filling a new column", e);
      nextRefill = now.plus(REFILL_PAUSE);
      return true;
    } finally {
      table.drainReadCounts(listener::read);
    }
  }

  /** Steps until this run's offsets are reached. */
  public void catchUp(TopicReader reader) {
    boolean more = true;
    while (more) {
      more = step(reader, partition -> true, () -> false);
    }
  }

  /** The topic as the last finished run found it, unless there is a fault. */
  public Optional<TopicState> caughtUpWith() {
    return caughtUpWith.filter(state -> faults().isEmpty());
  }

  /** The faults that the last step found. */
  public List<PartitionNotice> faults() {
    return Stream.concat(
            missing.map(TopicArchiver::fault).stream(),
            lastPlan == null ? Stream.empty() : lastPlan.faults().stream())
        .toList();
  }

  private static PartitionNotice fault(MissingHistory history) {
    String message = "has lost history, so nothing is trimmed: " + history;
    return new PartitionNotice(history.partition(), PartitionNotice.Kind.MISSING_HISTORY, message);
  }

  /** Plans a trim of the partitions that the last step found healthy, if the topic is trimmed. */
  public Optional<PendingTrim> planTrim() {
    TrimRule rule = topic.settings().trim().orElse(null);
    boolean isPaused = topic.settings().pauses(ArchiverActivity.TRIMMING);
    if (rule == null || isPaused || lastPlan == null || missing.isPresent()) {
      return Optional.empty();
    }
    TrimPlan trim = TrimPlan.of(table, rule, lastPlan.healthy(), context.clock().instant());
    return Optional.of(new PendingTrim(context, table, claims, trimFiles, problems, trim));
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
