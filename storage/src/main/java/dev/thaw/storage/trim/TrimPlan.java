package dev.thaw.storage.trim;

import dev.thaw.storage.commit.ArchiveTable;
import dev.thaw.storage.generic.RowTimes;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.progress.Coverage;
import dev.thaw.storage.progress.Progress;
import dev.thaw.storage.progress.ProgressFormat;
import dev.thaw.storage.topic.ActiveGroup;
import dev.thaw.storage.topic.Notice;
import dev.thaw.storage.topic.SourceTopic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/**
 * What may be deleted from Kafka, by a fresh look at topic, table and groups.
 *
 * @param holds what keeps offsets in Kafka that the rule would let go
 */
public record TrimPlan(SortedMap<Integer, Range> doomed, List<Notice> holds) {
  /** {@code archiverGroup} is this deployment's own, which never holds it back. */
  public static TrimPlan of(
      ArchiveTable table,
      TrimRule rule,
      Set<Integer> partitions,
      String archiverGroup,
      Instant now) {
    SourceTopic topic = table.describeTopicAgain();
    long[] logStarts = topic.logStarts();
    long[] highWatermarks = topic.highWatermarks();
    Progress progress = table.refresh();
    Map<Integer, Long> firstStarts = ProgressFormat.readFirstStarts(table.iceberg().properties());
    TrimPlan plan = new TrimPlan(new TreeMap<>(), new ArrayList<>());
    for (int partition : new TreeSet<>(partitions).headSet(logStarts.length)) {
      Optional<Coverage> coverage =
          progress.of(partition).filter(found -> found.unverified().isEmpty());
      Range allowed =
          new Range(
              logStarts[partition],
              Math.min(
                  coverage.map(Coverage::end).orElse(0L),
                  highWatermarks[partition] - rule.keepRecords()));
      long firstStart = firstStarts.getOrDefault(partition, 0L);
      if (allowed.isEmpty()) {
        continue;
      }
      if (topic.cleanupPolicy().compacts()) {
        plan.hold(
            partition, Notice.Kind.COMPACTED, "is not trimmed, because the topic is compacted");
      } else if (allowed.from() < firstStart) {
        plan.hold(
            partition,
            Notice.Kind.NEVER_ARCHIVED,
            "is not trimmed while Kafka has offsets %s, which are from before `archive.from` and in no archive"
                .formatted(new Range(allowed.from(), firstStart)));
      } else {
        plan.doomed.put(
            partition,
            new Range(allowed.from(), firstToKeepByTime(table, rule, partition, allowed, now)));
      }
    }
    plan.doomed.values().removeIf(Range::isEmpty);
    if (!plan.doomed.isEmpty() && !rule.groupsUsingThaw().contains("*")) {
      plan.waitForGroups(topic, id -> !id.equals(archiverGroup) && !rule.usesThaw(id));
    }
    if (rule.dryRun()) {
      plan.doomed.forEach(
          (partition, range) ->
              plan.hold(
                  partition,
                  Notice.Kind.DRY_RUN,
                  "would have offsets %s trimmed, but for `dry-run`".formatted(range)));
      plan.doomed.clear();
    }
    return plan;
  }

  public TrimPlan only(BiPredicate<Integer, Range> still) {
    SortedMap<Integer, Range> left = new TreeMap<>(doomed);
    left.entrySet().removeIf(entry -> !still.test(entry.getKey(), entry.getValue()));
    return new TrimPlan(left, holds);
  }

  /** By row, since compaction puts old and new records in one file. */
  private static long firstToKeepByTime(
      ArchiveTable table, TrimRule rule, int partition, Range allowed, Instant now) {
    if (rule.keepTime().isZero()) {
      return allowed.to();
    }
    long cutoff = now.minus(rule.keepTime()).toEpochMilli();
    long limit = allowed.to();
    List<IndexedFile> partlyYoung = new ArrayList<>();
    for (IndexedFile file : table.index().files(partition)) {
      if (file.archivedAt().min() > cutoff) {
        limit = Math.min(limit, file.offsets().min());
      } else if (file.archivedAt().max() > cutoff) {
        partlyYoung.add(file);
      }
    }
    return new RowTimes(table.iceberg())
        .first(partlyYoung, partition, limit, row -> row.archivedAt() > cutoff);
  }

  private void waitForGroups(SourceTopic topic, Predicate<String> mayReadBrokers) {
    if (ActiveGroup.areAllVisible(topic.admin())) {
      ActiveGroup.list(topic.admin(), mayReadBrokers)
          .forEach(group -> waitFor(group, topic.name()));
      doomed.values().removeIf(Range::isEmpty);
    } else {
      doomed
          .keySet()
          .forEach(
              partition ->
                  hold(
                      partition,
                      Notice.Kind.HIDDEN_GROUPS,
                      "is not trimmed, because Thaw cannot see which groups still need it. Allow"
                          + " its user to Describe the cluster, or set `groups-using-thaw: '*'`"));
      doomed.clear();
    }
  }

  private void waitFor(ActiveGroup group, String topic) {
    doomed.replaceAll(
        (partition, range) -> {
          long needed = group.needs(new TopicPartition(topic, partition)).orElse(Long.MAX_VALUE);
          if (needed >= range.to()) {
            return range;
          }
          hold(
              partition,
              Notice.Kind.GROUP,
              "is not trimmed beyond offset %d, which group %s still needs. If that group reads through Thaw, list it in `groups-using-thaw`"
                  .formatted(needed, group.id()));
          return new Range(range.from(), needed);
        });
  }

  private void hold(int partition, Notice.Kind kind, String message) {
    holds.add(new Notice(partition, kind, message));
  }
}
