package dev.thaw.proxy.route.history;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.common.protocol.Errors;

/**
 * The rules for who answers a fetch of one offset of a Kafka topic: the broker, or which table.
 *
 * <p>It is pure: facts go in, a decision comes out, and any thread may call it. {@link
 * KafkaTopicHistory} asks it before the broker sees the fetch, and {@link ColdPartitionReader}
 * after the broker has said out-of-range.
 *
 * <p>Its invariant is that no consumer is moved past an offset on cached facts. A default consumer
 * that gets a false out-of-range skips to the end of the log without a word. So a cached snapshot
 * may serve records, but an out-of-range or a hole needs fresh facts first.
 */
public record FetchPlanner(ServedTopic.Policy policy, long offset) {
  /**
   * What the rules need to know about one table and one partition.
   *
   * @param isArchive whether Thaw archived it, so that a missing offset is known to be a gap
   * @param isExact whether it replays records byte for byte
   * @param isPreferred whether the table itself asks to be read in place of the broker
   */
  record TableFacts(
      TableIdentifier id,
      Optional<OffsetCoverage> coverage,
      boolean isArchive,
      boolean isExact,
      boolean isPreferred) {
    static TableFacts of(TableBinding table, ReplaySnapshot snapshot, int partition) {
      return new TableFacts(
          table.id(),
          snapshot.coverage(partition),
          snapshot.isArchive(),
          // Without a proven end, a read cannot tell the broker where to take over.
          snapshot.isExact() && snapshot.hasProvenEnd(partition),
          snapshot.isPreferred());
    }

    /** Whether the table also answers for offsets that the broker still has. */
    boolean outranksBroker(ServedTopic.Policy policy) {
      return (policy.watermark() == ServedTopic.Watermark.ARCHIVE_END || isPreferred)
          && isExact
          // The broker may have the only copy of unverified offsets.
          && coverage.filter(covered -> covered.unverified().isEmpty()).isPresent();
    }
  }

  /** {@code mayBeStale} says whether the table may have commits that this proxy has not seen. */
  BrokerOffset brokerOffset(
      Optional<TableFacts> table, boolean mayBeStale, Optional<CleanupPolicy> cleanup) {
    if (table
        .filter(facts -> facts.outranksBroker(policy))
        .flatMap(TableFacts::coverage)
        .filter(covered -> covered.start() <= offset && offset < covered.end())
        .isPresent()) {
      return BrokerOffset.BEYOND_LOG;
    }
    return mayBeStale && cleanup.map(CleanupPolicy::compacts).orElse(true)
        ? BrokerOffset.UNDECIDED
        : BrokerOffset.UNCHANGED;
  }

  /**
   * Plans a fetch that the broker found out of range.
   *
   * @param isFresh whether the bounds were read after the broker's reply, and the tables reach them
   * @param tables those loaded so far, the newest first. The newest answers below the log start.
   *     Each older one answers below the start of the previous table.
   * @param hasUnloadedTable whether there is an older table still to load
   */
  FetchPlan plan(
      LogBounds bounds, boolean isFresh, List<TableFacts> tables, boolean hasUnloadedTable) {
    if (isFresh && offset >= bounds.logStart()) {
      return offset <= bounds.highWatermark()
          ? new ColdAnswer.AskTheLeader()
          : new ColdAnswer.KeepBrokerError();
    }
    long ceiling = bounds.logStart();
    for (int i = 0; i < tables.size(); i++) {
      TableFacts table = tables.get(i);
      if (table.coverage.isEmpty()) {
        continue;
      }
      OffsetCoverage coverage = table.coverage.get();
      // A read of another writer's table steps over missing offsets only below the log start, so
      // one that begins there must end there.
      boolean outranks =
          i == 0 && table.outranksBroker(policy) && (table.isArchive || offset >= ceiling);
      long watermark = outranks ? Math.max(ceiling, coverage.end()) : ceiling;
      if (coverage.start() <= offset && offset < watermark) {
        return planRead(table, outranks, watermark, bounds, isFresh);
      }
      ceiling = Math.min(ceiling, coverage.start());
    }
    if (hasUnloadedTable) {
      return new FetchPlan.LoadNextTable();
    }
    return isFresh
        ? new FetchPlan.CheckClaims(new ColdAnswer.KeepBrokerError())
        : new FetchPlan.Refresh();
  }

  /** The error that the client gets for an answer without records. With none, it fetches again. */
  public static Errors error(ColdAnswer answer, BrokerOffset sent) {
    if (answer instanceof ColdAnswer.OutOfRange) {
      return Errors.OFFSET_OUT_OF_RANGE;
    }
    if (sent == BrokerOffset.BEYOND_LOG || sent == BrokerOffset.AFTER_GAP) {
      // The client never asked for the offset that the broker refused.
      return Errors.NONE;
    }
    return answer instanceof ColdAnswer.AskTheLeader
        ? Errors.NOT_LEADER_OR_FOLLOWER
        : Errors.OFFSET_OUT_OF_RANGE;
  }

  private FetchPlan planRead(
      TableFacts table, boolean outranks, long watermark, LogBounds bounds, boolean isFresh) {
    OffsetCoverage coverage = table.coverage.orElseThrow();
    boolean isCovered = offset < coverage.end();
    Optional<Range> hole =
        isCovered
            ? coverage.nextHoleOrUnverified(offset).filter(next -> next.contains(offset))
            : Optional.of(new Range(coverage.end(), watermark));
    if (hole.isPresent() && !isFresh) {
      return new FetchPlan.Refresh();
    }
    if (hole.filter(coverage.unverified()::contains).isPresent()) {
      return new FetchPlan.Fail(
          "offsets %s were archived, but table %s has no rows there. Bring them back, or set its property %s to `accept`"
              .formatted(hole.get(), table.id, OffsetCoverage.MISSING_ROWS_PROPERTY));
    }

    // A read stops before the next hole, so that none is crossed unnoticed.
    long stop =
        coverage
            .nextHoleOrUnverified(hole.map(Range::to).orElse(offset))
            .map(Range::from)
            .orElse(Long.MAX_VALUE);
    long end = isCovered ? Math.min(watermark, Math.min(stop, coverage.end())) : watermark;
    boolean brokerHasIt = !table.isArchive && offset >= bounds.logStart();
    if (brokerHasIt && end > bounds.highWatermark()) {
      // The table has more than the topic ever had, so it may be of an earlier topic of this name.
      return new ColdAnswer.LeaveToBroker(new Range(offset, end));
    }
    FetchPlan read =
        hole.isPresent() && policy.onHole() == ServedTopic.OnHole.FAIL
            ? new FetchPlan.ReadInHole(hole.get())
            : new FetchPlan.Read(
                end,
                hole,
                brokerHasIt,
                outranks && table.isArchive && coverage.end() < bounds.lastStable());
    return isCovered ? read : new FetchPlan.CheckClaims(read);
  }
}
