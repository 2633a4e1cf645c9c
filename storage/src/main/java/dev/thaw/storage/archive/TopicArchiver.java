package dev.thaw.storage.archive;

import dev.thaw.storage.commit.ArchiveTable;
import dev.thaw.storage.progress.Progress;
import dev.thaw.storage.topic.Notice;
import dev.thaw.storage.topic.TopicReader;
import dev.thaw.storage.trim.TrimPlan;
import dev.thaw.storage.trim.Trimmer;
import dev.thaw.storage.write.RecordRows;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Archives and trims some partitions of one topic, a step at a time. For one thread at a time. */
public final class TopicArchiver {
  private final Archiver archiver;
  private final ArchivedTopic topic;
  private final Archiver.Listener listener;
  private final Problems problems;
  private final ArchiveTable table;
  private final RecordRows rows;
  private @Nullable CatchUp catchUp;
  private @Nullable Plan plan;

  /** Creates the table if there is none. */
  public TopicArchiver(
      Archiver archiver, ArchivedTopic topic, Archiver.Listener listener, Problems problems) {
    this.archiver = archiver;
    this.topic = topic;
    this.listener = listener;
    this.problems = problems;
    this.table = archiver.openOrCreate(topic);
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
      catchUp = new CatchUp(table, rows, topic.settings(), archiver.clock(), listener);
    }
    plan = catchUp.plan(reader, owned);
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

  /** Steps until this run's offsets are reached. */
  void catchUp(TopicReader reader) {
    boolean more = true;
    while (more) {
      more = step(reader, partition -> true, () -> false);
    }
  }

  /** As of the last step. */
  public List<Notice> faults() {
    return plan == null ? List.of() : plan.faults();
  }

  /** Trims the partitions that the last step found sound. Returns how many offsets went. */
  public long trim(TopicReader reader, BooleanSupplier calledOff) {
    if (plan == null
        || topic.settings().trim().isEmpty()
        || topic.settings().pauses(Work.TRIMMING)) {
      return 0;
    }
    TrimPlan trim =
        TrimPlan.of(
            table,
            topic.settings().trim().get(),
            plan.sound(),
            archiver.group(),
            archiver.clock().instant());
    problems.report(trim.holds());
    if (trim.doomed().isEmpty()) {
      return 0;
    }
    Trimmer.requireFiles(table, trim);
    // Last of all, since the log may have been truncated or the table rolled back at any time until
    // now.
    Plan now = Plan.check(table, reader, trim.doomed().keySet());
    // Those checks can take minutes, in which the operator may have paused trimming.
    if (calledOff.getAsBoolean()) {
      return 0;
    }
    return Trimmer.trim(
        table,
        trim.only(
            (partition, range) ->
                now.sound().contains(partition)
                    && now.progress()
                        .of(partition)
                        .filter(coverage -> coverage.end() >= range.to())
                        .isPresent()));
  }

  /** Whether some partition has about a file's worth waiting. */
  public boolean hasFullFile(IntPredicate owned) {
    long[] ends = table.topic().lastStableOffsets();
    Progress progress = table.progress();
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
