package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * Corrects the broker's answer to one partition's ListOffsets with what a Kafka topic's tables
 * have.
 *
 * @param logStart where the log started when the broker answered, or later
 */
record ColdOffsetLookup(SnapshotFinder snapshots, long timestamp, long logStart) {
  CompletableFuture<OffsetAndTimestamp> correct(OffsetAndTimestamp hot) {
    CompletableFuture<OffsetAndTimestamp> answer = completedFuture(hot);
    for (TableBinding table : snapshots.topic().tables()) {
      answer =
          answer.thenCompose(
              best ->
                  timestamp == ListOffsetsRequest.EARLIEST_TIMESTAMP
                      ? earliest(table, best)
                      : byTime(table, best));
    }
    // The right answer may lie in history that the topic's tables lack.
    return answer.thenCompose(best -> snapshots.checkClaims(logStart).thenApply(whole -> best));
  }

  static OffsetAndTimestamp at(long offset) {
    return new OffsetAndTimestamp(offset, RecordBatch.NO_TIMESTAMP, OffsetCoverage.NO_EPOCH);
  }

  static CompletableFuture<Optional<OffsetAndTimestamp>> search(
      ReplaySnapshot snapshot, int partition, long timestamp, Range offsets) {
    return timestamp == ListOffsetsRequest.MAX_TIMESTAMP
        ? snapshot.maxTimestamp(partition, offsets.from(), offsets.to())
        : snapshot.offsetForTime(partition, timestamp, offsets.from(), offsets.to());
  }

  private CompletableFuture<OffsetAndTimestamp> earliest(
      TableBinding table, OffsetAndTimestamp best) {
    return best.offset() == 0
        ? completedFuture(best)
        : snapshots
            .coveringUpTo(table, best.offset())
            .thenApply(
                loaded ->
                    loaded
                        .flatMap(
                            snapshot ->
                                snapshot
                                    .requireProvenStart(snapshots.partitionNumber())
                                    .coverage(snapshots.partitionNumber()))
                        .filter(coverage -> coverage.start() < best.offset())
                        .map(coverage -> at(coverage.start()))
                        .orElse(best));
  }

  private CompletableFuture<OffsetAndTimestamp> byTime(
      TableBinding table, OffsetAndTimestamp best) {
    Comparator<OffsetAndTimestamp> order =
        timestamp == ListOffsetsRequest.MAX_TIMESTAMP
            ? OffsetAndTimestamp.NEWEST_FIRST
            : OffsetAndTimestamp.LOWEST_OFFSET_FIRST;
    return (logStart == 0 ? snapshots.recent(table) : snapshots.coveringUpTo(table, logStart))
        .thenCompose(
            loaded ->
                loaded
                    .map(snapshot -> searchCold(table, snapshot))
                    .orElse(completedFuture(Optional.empty())))
        .thenApply(
            cold ->
                cold.filter(found -> best.offset() < 0 || order.compare(found, best) < 0)
                    .orElse(best));
  }

  /** Searches only the offsets that a fetch would read from this table. */
  private CompletableFuture<Optional<OffsetAndTimestamp>> searchCold(
      TableBinding table, ReplaySnapshot snapshot) {
    FetchPlanner.TableFacts facts =
        FetchPlanner.TableFacts.of(table, snapshot, snapshots.partitionNumber());
    long limit =
        facts.isArchive() && facts.outranksBroker(snapshots.topic().policy())
            ? Long.MAX_VALUE
            : logStart;
    if (facts.coverage().isEmpty()) {
      return completedFuture(Optional.empty());
    }
    OffsetCoverage coverage = facts.coverage().get();
    Range offsets = new Range(coverage.start(), Math.min(coverage.end(), limit));
    return search(snapshot, snapshots.partitionNumber(), timestamp, offsets);
  }
}
