package dev.thaw.storage.archive.commit;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.columns.table.CommitRetry;
import dev.thaw.codec.columns.table.NameHandover;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.layout.NeededColumns;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.parquet.ParquetResources;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ArchiveRevision;
import dev.thaw.storage.table.progress.ProgressFormat;
import dev.thaw.storage.table.retype.ColumnUndrop;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * One topic's table, and the gate that makes archiving exactly once. For one thread.
 *
 * <p>Each attempt at a commit refreshes the table, and asks {@link CommitPlan} which advances still
 * start from the coverage that the table has. It puts their files and the new coverage into one
 * snapshot, which the catalog accepts only if no other has landed since the refresh. Of two
 * archivers that copied the same offsets, one commits. The other's files are never seen, and are
 * cleaned up later.
 *
 * <p>A commit that throws may still have landed. Each attempt therefore writes a random id into its
 * snapshot, and a retry first looks for the ids of the earlier attempts.
 */
public final class ArchiveTable implements FencedTable {
  private static final int MAX_ATTEMPTS = 200;
  private static final long MAX_PAUSE_MS = 640;
  private static final int MAX_FAILURES = 4;

  private final Table table;
  private final TableOperations operations;
  private final InstantSource clock;
  private final ParquetResources reads = new ParquetResources(0);
  private @Nullable KafkaTopic topic;
  private FileIndex index = FileIndex.EMPTY;
  private @Nullable Snapshot indexed;
  private @Nullable ArchiveProgress progress;
  private @Nullable TableMetadata progressOf;
  private boolean outlivesDrops;
  private Optional<String> lostColumns = Optional.empty();
  private Duration timeCommitting = Duration.ZERO;

  public ArchiveTable(Table table, @Nullable KafkaTopic topic, InstantSource clock) {
    this.table = table;
    this.operations = ((HasTableOperations) table).operations();
    this.topic = topic;
    this.clock = clock;
  }

  /** Opens an archive whose records no Kafka topic has, so that none can be copied again. */
  public static ArchiveTable withoutTopic(Table table, InstantSource clock) {
    return new ArchiveTable(table, null, clock);
  }

  @Override
  public Table iceberg() {
    return table;
  }

  /** Returns the table for reading its data files, with those reads counted. */
  public Table forReading() {
    return reads.attach(table);
  }

  public void drainReadCounts(BiConsumer<Long, Long> sink) {
    reads.drainCounts(sink);
  }

  public KafkaTopic topic() {
    return requireNonNull(topic);
  }

  /** Picks up the topic's new partitions and changed config. */
  public KafkaTopic describeTopicAgain() {
    topic = topic().describeAgain();
    return topic;
  }

  /** Like {@link #describeTopicAgain}, but accepts a topic that was deleted or re-created. */
  public KafkaTopic describeTopicOrDeleted() {
    topic =
        KafkaTopic.ofTable(
            topic().admin(), topic().identity(), ProgressFormat.partitionCount(table.properties()));
    return topic;
  }

  /**
   * Lets new records in while a column that old ones need is missing, since Kafka may not keep them
   * until it is back. Each refresh also brings back what a rollback has made needed again.
   */
  public void outliveDroppedColumns() {
    outlivesDrops = true;
  }

  /** Says what the last refresh found missing. Nothing may be trimmed or rewritten meanwhile. */
  public Optional<String> lostColumns() {
    return lostColumns;
  }

  /** Loads the latest state, and checks that it is still safe to build on. */
  public ArchiveProgress refresh() {
    table.refresh();
    TopicIdentity recorded = TopicIdentity.of(table);
    if (topic != null) {
      recorded.require(topic.identity(), table.name());
    }
    CommitGuards.requireStorage(table);
    if (outlivesDrops) {
      ColumnUndrop.afterRollback(table);
      lostColumns = NeededColumns.problem(table);
    } else {
      NeededColumns.require(table);
    }
    ArchiveProgress progress = progress();
    if (topic == null) {
      CommitGuards.refuseRollback(table, progress);
    } else {
      CommitGuards.refuseRollbackBelowLogStart(table, topic, progress);
    }
    return progress;
  }

  /** The progress as of the last refresh or commit. */
  public ArchiveProgress progress() {
    if (progress == null || !metadata().equals(progressOf)) {
      progress = ArchiveProgress.read(table, this::index);
      progressOf = metadata();
    }
    return progress;
  }

  @Override
  public FileIndex index() {
    Snapshot current = table.currentSnapshot();
    if (!Objects.equals(current, indexed)) {
      index = index.updated(table, ThawLayout.bind(table));
      indexed = current;
    }
    return index;
  }

  @Override
  public void reload() {
    refresh();
  }

  @Override
  public boolean isOwn(Snapshot snapshot) {
    return ProgressFormat.isIn(snapshot.summary());
  }

  @Override
  public void restate(Supplier<Optional<Function<Table, SnapshotUpdate<?>>>> plan) {
    commit(progress -> plan.get().map(update -> SnapshotChange.ofMetadata(progress, update)));
  }

  /** Commits in one snapshot the advances that no other archiver has overtaken. Returns them. */
  public List<CoverageAdvance> append(List<CoverageAdvance> advances) {
    return commit(
            progress ->
                CommitPlan.of(
                    progress.coverage(),
                    CommitGuards.withoutOutdatedAdvances(table, metadata(), advances)),
            CommitPlan::change)
        .accepted();
  }

  /** Commits what {@code plan} makes of the latest state, if anything, and says whether it did. */
  public boolean commit(Function<ArchiveProgress, Optional<SnapshotChange>> plan) {
    return commit(plan, change -> change).isPresent();
  }

  @Override
  public void raiseFence(long number) {
    commit(
        progress ->
            Optional.of(SnapshotChange.ofFence(progress, number, UnaryOperator.identity()))
                .filter(change -> fence() < number));
  }

  @Override
  public void edit(Consumer<TableMetadata.Builder> edit) {
    retrying(
        () -> {
          refresh();
          TableMetadata base = metadata();
          TableMetadata.Builder edited = TableMetadata.buildFrom(base);
          edit.accept(edited);
          swap(base, edited.build());
          return base;
        });
  }

  /** How long the commits that landed since the last call took. */
  public Duration takeTimeCommitting() {
    Duration time = timeCommitting;
    timeCommitting = Duration.ZERO;
    return time;
  }

  /** Returns the plan that landed, or the one that had nothing to commit. */
  private <P> P commit(
      Function<ArchiveProgress, P> planner, Function<P, Optional<SnapshotChange>> change) {
    // Any exception leaves the outcome unknown, so each attempt first looks for the earlier ones.
    Map<String, P> attempts = new HashMap<>();
    StagedTable staging = new StagedTable(table);
    FormGuard forms = new FormGuard(table);
    return retrying(
        () -> {
          ArchiveProgress progress = refresh();
          return commitIds()
              .map(attempts::get)
              .filter(Objects::nonNull)
              .findFirst()
              .orElseGet(
                  () -> {
                    P plan = planner.apply(progress);
                    String id = UUID.randomUUID().toString();
                    attempts.put(id, plan);
                    change.apply(plan).ifPresent(found -> attempt(staging, forms, found, id));
                    return plan;
                  });
        });
  }

  /**
   * Swaps in the snapshot and the checkpoint together. Iceberg's own commit is not used: it cannot
   * do both, and it deletes manifests when it believes that it failed.
   */
  private void attempt(StagedTable staging, FormGuard forms, SnapshotChange change, String id) {
    TableMetadata base = metadata();

    // A snapshot on top of a rollback would hide that columns must be filled again.
    TableMetadata edited = forms.edit(NameHandover.takeBack(ArchiveRevision.kept(base)), change);
    Map<String, String> summary = new HashMap<>(ProgressFormat.write(change.coverage()));
    summary.put(ProgressFormat.COMMIT_ID, id);
    Snapshot snapshot = staging.snapshot(edited, change.update(), summary, fence());

    Map<String, String> checkpoint = new HashMap<>(summary);
    checkpoint.put(ProgressFormat.SNAPSHOT_ID, String.valueOf(snapshot.snapshotId()));
    checkpoint.put(ProgressFormat.SEQUENCE_NUMBER, String.valueOf(snapshot.sequenceNumber()));
    if (change.fence() > fence()) {
      checkpoint.put(FENCE, String.valueOf(change.fence()));
    }
    if (topic != null) {
      if (CommitGuards.valuesCanOutliveTombstones(topic, change.coverage())) {
        checkpoint.put(ThawLayout.PREFER_ARCHIVE, "true");
      }
      topic.requireUnchanged(table.name());
    }
    CommitGuards.refuseStaleFiles(table, change, fence(), clock.instant());
    swap(
        base,
        TableMetadata.buildFrom(edited)
            .setBranchSnapshot(snapshot, SnapshotRef.MAIN_BRANCH)
            .setProperties(checkpoint)
            .build());
  }

  private void swap(TableMetadata base, TableMetadata updated) {
    long start = System.nanoTime();
    operations.commit(base, updated);
    timeCommitting = timeCommitting.plusNanos(System.nanoTime() - start);
  }

  /** A lost race is retried many times, any other failure a few times, and a refusal never. */
  private <T> T retrying(Supplier<T> attempt) {
    AtomicInteger failures = new AtomicInteger();
    Predicate<RuntimeException> retriesOn =
        e ->
            e instanceof CommitFailedException
                || (!isRefusal(e) && failures.incrementAndGet() < MAX_FAILURES);
    try {
      return new CommitRetry(MAX_ATTEMPTS, MAX_PAUSE_MS, retriesOn)
          .get(table.name(), number -> attempt.get());
    } catch (RuntimeException e) {
      throw isRefusal(e)
          ? e
          : new IllegalStateException("cannot commit to table " + table.name(), e);
    }
  }

  private static boolean isRefusal(RuntimeException e) {
    return e instanceof UnusableTableException
        || e instanceof StaleFilesException
        || e instanceof ValidationException;
  }

  private Stream<String> commitIds() {
    return Stream.concat(
            Stream.of(table.properties()), metadata().snapshots().stream().map(Snapshot::summary))
        .filter(Objects::nonNull)
        .map(properties -> properties.getOrDefault(ProgressFormat.COMMIT_ID, ""));
  }
}
