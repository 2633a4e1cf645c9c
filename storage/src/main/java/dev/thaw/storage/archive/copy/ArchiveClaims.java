package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveCreator;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.commit.MissingRowsPolicy;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.ConfiguredTable;
import dev.thaw.storage.safety.claims.ConfiguredTables;
import dev.thaw.storage.safety.claims.HistoryClaim;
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

  private final ArchiverContext context;
  private final ArchivedTopic topic;
  private final ProblemLog problems;
  private Optional<ConfiguredTable> earlier = Optional.empty();
  private boolean isLoaded;
  private List<HistoryClaim> written = List.of();
  private Instant nextTry = Instant.MIN;

  ArchiveClaims(ArchiverContext context, ArchivedTopic topic, ProblemLog problems) {
    this.context = context;
    this.topic = topic;
    this.problems = problems;
  }

  /** Finds out whether a new table would replace one that has records which Kafka has lost. */
  ArchiveCreator.KnownHistory knownHistory(KafkaTopic source) {
    long[] logStarts = source.logStarts();
    tryToLoad(Arrays.stream(logStarts).anyMatch(start -> start > 0));
    ConfiguredTables tables = new ConfiguredTables(Optional.empty(), earlier);
    Optional<MissingHistory> missing =
        claims().missing(source.identity().topicId(), tables, KafkaTopic.byPartition(logStarts));
    return new ArchiveCreator.KnownHistory(
        missing.map(MissingHistory::toString), claims()::isForgotten);
  }

  /**
   * Returns what the topic's tables lack. Archiving still goes on, since that loses nothing. Throws
   * if the plan would record a hole that another table may fill.
   */
  Optional<MissingHistory> check(ArchiveTable table, CopyPlan plan) {
    boolean recordsHole =
        plan.logStarts().entrySet().stream()
            .anyMatch(start -> plan.progress().end(start.getKey()) < start.getValue());
    if (isLoaded && !recordsHole && missing(table, plan).isEmpty()) {
      return Optional.empty();
    }
    tryToLoad(recordsHole);
    Optional<MissingHistory> missing = isLoaded ? missing(table, plan) : Optional.empty();
    if (missing.isPresent() && recordsHole) {
      throw missing.get().refusal();
    }
    return missing;
  }

  /** Writes the claims if the table has moved on. A failure holds back nothing but trimming. */
  void update(ArchiveTable table) {
    Instant now = context.clock().instant();
    if (!isLoaded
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
    if (!isLoaded) {
      throw new IllegalStateException("topic %s has not been read".formatted(ClaimLog.TOPIC));
    }
    context.claims().write(claimsFor(table, isTrimming));
    written = claimsFor(table, false);
    // Archivers take a new config one after another, and this one may be the last.
    Optional<HistoryClaim> successor = claims().successorOf(table.iceberg().uuid());
    if (isTrimming && successor.isPresent()) {
      throw new UnusableTableException(
          "table %s has taken over from %s. Give this archiver the new config, or run `thaw forget %s` to go back"
              .formatted(successor.get().tableName(), topic.table(), topic.name()));
    }
  }

  /** Reads the claims and the earlier table. A failure is only logged, unless {@code needed}. */
  private void tryToLoad(boolean needed) {
    try {
      context.claims().refresh().join();
      earlier =
          topic
              .earlierTable()
              .filter(context.catalog()::tableExists)
              .map(id -> ConfiguredTable.of(id, context.catalog().loadTable(id)));
      isLoaded = true;
    } catch (RuntimeException e) {
      if (needed) {
        throw e;
      }
      problems.warn(ErrorCauses.describe(e));
    }
  }

  private Optional<MissingHistory> missing(ArchiveTable table, CopyPlan plan) {
    Map<Integer, OffsetCoverage> coverage = new HashMap<>(plan.progress().coverage());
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
        .missing(table.topic().identity().topicId(), configured(table, coverage), plan.logStarts());
  }

  private List<HistoryClaim> claimsFor(ArchiveTable table, boolean isTrimming) {
    ConfiguredTables tables = configured(table, table.progress().coverage());
    return claims().claimsFor(topic.name(), table.topic().identity().topicId(), tables, isTrimming);
  }

  private ConfiguredTables configured(ArchiveTable table, Map<Integer, OffsetCoverage> coverage) {
    return new ConfiguredTables(
        Optional.of(ConfiguredTable.of(table.iceberg().uuid(), topic.table(), true, coverage)),
        earlier);
  }

  private TopicClaims claims() {
    return context.claims().of(topic.name());
  }
}
