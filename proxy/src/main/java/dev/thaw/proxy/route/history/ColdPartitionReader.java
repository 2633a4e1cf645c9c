package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ColdBatches;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TopicFilter;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Answers one partition of a fetch that the broker found out of range.
 *
 * <p>It gathers the facts that {@link FetchPlanner} asks for, and carries out its plans, which
 * usually end in {@link ReplaySnapshot#read}. It runs on whichever thread completes the step
 * before, and never blocks. Batches that it has read are either in its answer or released.
 */
final class ColdPartitionReader {
  private record LoadedTable(TableBinding table, ReplaySnapshot snapshot) {}

  private final RouteContext context;
  private final SnapshotFinder snapshots;
  private final List<TableBinding> tables;
  private final long offset;
  private final ReplyShare share;
  private final Optional<TopicFilter> filter;

  /** The tables that the current plan is made from, the newest first. */
  private final List<LoadedTable> loaded = new ArrayList<>();

  ColdPartitionReader(
      SnapshotFinder snapshots, long offset, ReplyShare share, Optional<TopicFilter> filter) {
    this.filter = filter;
    this.context = snapshots.context();
    this.snapshots = snapshots;
    this.tables = snapshots.topic().tables();
    this.offset = offset;
    this.share = share;
  }

  CompletableFuture<ColdAnswer> answer(CompletableFuture<LogBounds> recent) {

    return recent.thenCompose(bounds -> planWithNoTables(bounds, false));
  }

  /** The planner answers this by asking for the first table, and usually then plans a read. */
  private CompletableFuture<ColdAnswer> planWithNoTables(LogBounds bounds, boolean isFresh) {
    loaded.clear();
    return plan(bounds, isFresh, true);
  }

  private CompletableFuture<ColdAnswer> plan(
      LogBounds bounds, boolean isFresh, boolean hasUnloadedTable) {
    List<FetchPlanner.TableFacts> facts =
        loaded.stream()
            .map(
                one ->
                    FetchPlanner.TableFacts.of(
                        one.table, one.snapshot, snapshots.partitionNumber()))
            .toList();
    FetchPlan plan =
        new FetchPlanner(snapshots.topic().policy(), offset)
            .plan(bounds, isFresh, facts, hasUnloadedTable);
    return carryOut(plan, bounds, isFresh);
  }

  private CompletableFuture<ColdAnswer> carryOut(
      FetchPlan plan, LogBounds bounds, boolean isFresh) {
    if (share.underGrant() && plan.needsTheBrokersReply()) {
      return completedFuture(new ColdAnswer.AskTheLeader());
    }
    if (plan instanceof FetchPlan.LoadNextTable) {
      TableBinding table = tables.get(loaded.size());
      return (isFresh
              ? snapshots.coveringUpTo(table, bounds.logStart())
              : completedFuture(cached(table, bounds)))
          .thenCompose(
              found -> {
                found.ifPresent(snapshot -> loaded.add(new LoadedTable(table, snapshot)));
                return plan(bounds, isFresh, found.isPresent() && loaded.size() < tables.size());
              });
    } else if (plan instanceof FetchPlan.Refresh) {
      return context
          .leaderOffsets()
          .fresh(snapshots.partition())
          .thenCompose(fresh -> planWithNoTables(fresh, true));
    } else if (plan instanceof FetchPlan.CheckClaims check) {
      return snapshots
          .checkClaims(bounds.logStart())
          .thenCompose(whole -> carryOut(check.then(), bounds, isFresh));
    } else if (plan instanceof FetchPlan.Read read) {
      return read(read, bounds);
    } else if (plan instanceof FetchPlan.ReadInHole read) {
      return readInHole(read.hole(), bounds);
    } else if (plan instanceof FetchPlan.Fail fail) {
      throw new IllegalStateException(fail.cause());
    }
    return completedFuture((ColdAnswer) plan);
  }

  /**
   * Another writer may fill in earlier offsets later, so its table must be newer than the log
   * start.
   */
  private Optional<ReplaySnapshot> cached(TableBinding table, LogBounds bounds) {
    // This is asked before the snapshot is taken, so that the snapshot is at least that new.
    boolean isNewEnough =
        offset >= bounds.logStart()
            || context
                .replay()
                .track(table)
                .wasLoadedAfter(snapshots.partitionNumber(), bounds.logStart());
    return snapshots.cached(table).filter(snapshot -> snapshot.isArchive() || isNewEnough);
  }

  private CompletableFuture<ColdAnswer> read(FetchPlan.Read plan, LogBounds bounds) {
    LoadedTable from = chosen();
    int partition = snapshots.partitionNumber();
    plan.hole()
        .ifPresent(
            hole -> context.incidents().holeSkipped(snapshots.topic().name(), partition, hole));
    CompletableFuture<?> allowed =
        plan.checkDeletedKeys()
            ? context.deletedKeys().requireNoneRevived(from.table, partition, coverage().end())
            : CompletableFuture.allOf();
    return context
        .replay()
        .track(from.table)
        .refreshOnFailure(allowed.thenCompose(safe -> readUpTo(plan.end(), bounds)))
        .thenCompose(
            read ->
                (plan.stopAtGap() ? read.upToFirstGap(offset) : Optional.of(read))
                    .map(usable -> withBounds(usable, bounds))
                    .orElse(
                        completedFuture(
                            new ColdAnswer.LeaveToBroker(new Range(offset, read.nextOffset())))));
  }

  private CompletableFuture<ColdBatches> readUpTo(long end, LogBounds bounds) {
    ReplaySnapshot snapshot = chosen().snapshot;
    int partition = snapshots.partitionNumber();
    return context
        .codecs()
        .find(snapshots.topic(), snapshot, share.client(), partition, bounds)
        .thenCompose(
            codec ->
                filter
                    .map(snapshot::filteredBy)
                    .orElse(snapshot)
                    .read(partition, offset, end, share.options(codec)));
  }

  /** A hole may enclose rows of other files. Reading one offset at a time crosses no lost one. */
  private CompletableFuture<ColdAnswer> readInHole(Range hole, LogBounds bounds) {
    return readUpTo(offset + 1, bounds)
        .thenCompose(
            read -> {
              if (read.gap()) {
                read.batches().release();
                throw new IllegalStateException(
                    "offsets %s are a hole, and the topic has `on-hole: fail`".formatted(hole));
              }
              return withBounds(read, bounds);
            });
  }

  /**
   * librdkafka takes a reported end that equals its position as the real end, so that must be
   * fresh.
   */
  private CompletableFuture<ColdAnswer> withBounds(ColdBatches read, LogBounds bounds) {
    return (read.nextOffset() >= bounds.lastStable()
            ? context.leaderOffsets().fresh(snapshots.partition())
            : completedFuture(bounds))
        .whenComplete(
            (ends, failure) -> {
              if (failure != null) {
                read.batches().release();
              }
            })
        .thenApply(ends -> new ColdAnswer.Records(read, ends, coverage().start()));
  }

  private LoadedTable chosen() {
    return loaded.get(loaded.size() - 1);
  }

  private OffsetCoverage coverage() {
    return chosen().snapshot.coverage(snapshots.partitionNumber()).orElseThrow();
  }
}
