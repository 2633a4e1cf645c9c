package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveCreator;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.HistoryClaim;
import dev.thaw.storage.safety.claims.ListedTable;
import dev.thaw.storage.safety.claims.ListedTables;
import dev.thaw.storage.safety.claims.MissingHistory;
import dev.thaw.storage.safety.claims.TopicClaims;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.errors.AuthorizationException;

/** One archived topic's claims: checks its tables against them, and keeps them up to date. */
final class ArchiveClaims {
  private static final Duration RETRY_AFTER = Duration.ofMinutes(1);

  private final ArchiverContext archiver;
  private final ArchivedTopic topic;
  private final ProblemLog problems;
  private Optional<ListedTable> earlier = Optional.empty();
  private boolean hasLooked;
  private List<HistoryClaim> written = List.of();
  private Instant nextTry = Instant.MIN;

  ArchiveClaims(ArchiverContext archiver, ArchivedTopic topic, ProblemLog problems) {
    this.archiver = archiver;
    this.topic = topic;
    this.problems = problems;
  }

  /** Whether a new table would take the place of one that has what Kafka has lost. */
  ArchiveCreator.Past past(SourceTopic source) {
    long[] logStarts = source.logStarts();
    tryToLook(Arrays.stream(logStarts).anyMatch(start -> start > 0));
    ListedTables tables = new ListedTables(Optional.empty(), earlier);
    Optional<MissingHistory> missing =
        claims().missing(source.identity().topicId(), tables, SourceTopic.byPartition(logStarts));
    return new ArchiveCreator.Past(missing.map(MissingHistory::toString), claims()::isForgotten);
  }

  /**
   * What the topic's tables lack. Archiving goes on all the same, since that loses nothing. But
   * this throws if the plan would record a hole that another table may fill.
   */
  Optional<MissingHistory> check(ArchiveTable table, CopyPlan plan) {
    boolean recordsHole =
        plan.logStarts().entrySet().stream()
            .anyMatch(start -> plan.progress().end(start.getKey()) < start.getValue());
    if (hasLooked && !recordsHole && missing(table, plan).isEmpty()) {
      return Optional.empty();
    }
    tryToLook(recordsHole);
    Optional<MissingHistory> missing = hasLooked ? missing(table, plan) : Optional.empty();
    if (missing.isPresent() && recordsHole) {
      throw missing.get().refusal();
    }
    return missing;
  }

  /** Writes the claims if the table has moved on. A failure holds back nothing but trimming. */
  void update(ArchiveTable table) {
    Instant now = archiver.clock().instant();
    if (!hasLooked
        || now.isBefore(nextTry)
        || (claimsFor(table, false).equals(written)
            && !claims().isForgotten(table.iceberg().uuid()))) {
      return;
    }
    try {
      write(table, false);
    } catch (RuntimeException e) {
      nextTry = now.plus(RETRY_AFTER);
      if (!ErrorCauses.isA(AuthorizationException.class, e)) {
        problems.warn(ErrorCauses.describe(e));
      }
    }
  }

  /** Throws unless Kafka now has claims on all that the table has. */
  void write(ArchiveTable table, boolean isTrimming) {
    if (!hasLooked) {
      throw new IllegalStateException("topic %s has not been read".formatted(ClaimLog.TOPIC));
    }
    archiver.claims().write(claimsFor(table, isTrimming));
    written = claimsFor(table, false);
    // Archivers take a new config one after another, and this one may be the last.
    Optional<HistoryClaim> successor = claims().successorOf(table.iceberg().uuid());
    if (isTrimming && successor.isPresent()) {
      throw new UnusableTableException(
          "table %s has taken over from %s. Give this archiver the new config, or run `thaw forget %s` to go back"
              .formatted(successor.get().tableName(), topic.table(), topic.name()));
    }
  }

  /** Unless the look is {@code needed}, archiving goes on without it. */
  private void tryToLook(boolean needed) {
    try {
      archiver.claims().refresh().join();
      earlier =
          topic
              .earlierTable()
              .filter(archiver.catalog()::tableExists)
              .map(id -> ListedTable.of(id, archiver.catalog().loadTable(id)));
      hasLooked = true;
    } catch (RuntimeException e) {
      if (needed) {
        throw e;
      }
      problems.warn(ErrorCauses.describe(e));
    }
  }

  private Optional<MissingHistory> missing(ArchiveTable table, CopyPlan plan) {
    Map<Integer, OffsetCoverage> coverage = new HashMap<>(plan.progress().partitions());
    MissingRowsPolicy policy = MissingRowsPolicy.of(table.iceberg());
    if (policy == MissingRowsPolicy.ACCEPT) {
      plan.logStarts()
          .forEach(
              (partition, start) ->
                  coverage.put(
                      partition,
                      PartitionCopyTask.base(plan.progress().of(partition), start, policy)));
    }
    return claims()
        .missing(table.topic().identity().topicId(), listed(table, coverage), plan.logStarts());
  }

  private List<HistoryClaim> claimsFor(ArchiveTable table, boolean isTrimming) {
    ListedTables tables = listed(table, table.progress().partitions());
    return claims().claimsFor(topic.name(), table.topic().identity().topicId(), tables, isTrimming);
  }

  private ListedTables listed(ArchiveTable table, Map<Integer, OffsetCoverage> coverage) {
    return new ListedTables(
        Optional.of(ListedTable.of(table.iceberg().uuid(), topic.table(), true, coverage)),
        earlier);
  }

  private TopicClaims claims() {
    return archiver.claims().of(topic.name());
  }
}
