package dev.thaw.storage.archive.copy;

import static java.util.stream.Collectors.toMap;

import dev.thaw.codec.TypedColumns;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.CoverageAdvance;
import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.kafka.TopicSample;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.write.RecordRows;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a table up to the last stable offsets seen at its start, whoever else is writing to it.
 */
final class CatchUpRun {
  private static final Logger LOG = LoggerFactory.getLogger(CatchUpRun.class);
  private static final int MAX_IDLE_STEPS = 3;

  private final ArchiveTable table;
  private final RecordRows rows;
  private final TombstoneWatch tombstones;
  private final ArchiveSettings settings;
  private final InstantSource clock;
  private final ArchiverContext.Listener listener;
  private final Instant began;
  private final long[] targets;
  private List<PartitionCopyTask> previous = List.of();
  private int idleSteps;
  private long total;

  CatchUpRun(
      ArchiveTable table,
      RecordRows rows,
      TombstoneWatch tombstones,
      ArchiveSettings settings,
      InstantSource clock,
      ArchiverContext.Listener listener) {
    this.tombstones = tombstones;
    this.began = clock.instant();
    this.table = table;
    this.rows = rows;
    this.settings = settings;
    this.clock = clock;
    this.listener = listener;
    this.targets = table.describeTopicAgain().lastStableOffsets();
  }

  /** Each plan starts from what the table says, so a lost race just makes the next one shorter. */
  CopyPlan plan(TopicReader reader, IntPredicate owned) {
    CopyPlan plan =
        CopyPlan.of(
            table,
            reader,
            IntStream.range(0, targets.length)
                .filter(owned)
                .boxed()
                .collect(toMap(partition -> partition, partition -> targets[partition])));
    MissingTopicId.check(table, reader, plan);
    rows.prepare();
    if (plan.tasks().isEmpty()) {
      listener.progress(table.topic().name(), total, total);
      tombstones.caughtUp(plan, began);
      removeSpentAnswer(plan.progress());
    }
    return plan;
  }

  /**
   * Reads and commits one step of the plan. When {@code stopping} says so, it commits what it has.
   */
  void advance(CopyPlan plan, TopicReader reader, BooleanSupplier stopping) {
    idleSteps = plan.tasks().equals(previous) ? idleSteps + 1 : 0;
    previous = plan.tasks();
    if (idleSteps >= MAX_IDLE_STEPS) {
      throw new IllegalStateException("the brokers keep refusing offsets that they say they have");
    }
    long left = plan.tasks().stream().mapToLong(task -> task.offsets().size()).sum();
    total = Math.max(total, left);
    if (plan.progress().partitions().values().stream()
        .allMatch(coverage -> coverage.end() == coverage.start())) {
      rows.learn(
          () ->
              TopicSample.read(
                  reader,
                  table.topic().name(),
                  plan.tasks().stream()
                      .collect(toMap(PartitionCopyTask::partition, PartitionCopyTask::offsets)),
                  TypedColumns.SAMPLE_BYTES));
    }
    CopyStep step = new CopyStep(table, rows, tombstones, settings, clock);
    List<CoverageAdvance> advances =
        step.read(
            plan.tasks(),
            reader,
            read -> {
              listener.progress(table.topic().name(), total - left + read, total);
              return !stopping.getAsBoolean();
            });
    table.append(advances).forEach(this::committed);
    if (step.interruption().isPresent()) {
      previous = List.of();
      throw step.interruption().get();
    }
  }

  private void committed(CoverageAdvance advance) {
    String topic = table.topic().name();
    listener.committed(topic, advance.records(), advance.undecoded());
    List<Range> known = advance.before().map(OffsetCoverage::holes).orElse(List.of());
    for (Range hole : advance.after().holes()) {
      if (!known.contains(hole)) {
        LOG.error(
            "Hole in {} partition {}: Kafka dropped offsets {} before they were archived. Archive"
                + " more often, or raise the topic's retention",
            topic,
            advance.partition(),
            hole);
      }
    }
  }

  /** An answer must not stay, or it would cover a later loss. */
  private void removeSpentAnswer(ArchiveProgress progress) {
    MissingRowsPolicy answer = MissingRowsPolicy.of(table.iceberg());
    if (answer != MissingRowsPolicy.UNDECIDED && CopyPlan.isSpent(answer, table, progress)) {
      table.edit(metadata -> metadata.removeProperties(Set.of(MissingRowsPolicy.PROPERTY)));
    }
  }
}
