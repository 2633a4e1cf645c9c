package dev.thaw.storage.archive.trim;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.TimestampScan;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TopicIdentity;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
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
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongBiFunction;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets of one topic that may be deleted from Kafka. A range starts at the log start and
 * never passes the archive end. The rule and the consumer groups can only shorten it. Only {@link
 * #of(ArchiveTable, TrimRule, Set, Instant)}, which gathers the facts, does I/O of its own.
 *
 * @param holds what keeps offsets in Kafka that the rule would let go
 */
public record TrimPlan(
    String topic, TrimRule rule, SortedMap<Integer, Range> toDelete, List<PartitionNotice> holds) {
  /**
   * What is known of one partition.
   *
   * @param log the offsets that Kafka has
   * @param firstStart the offset below which nothing was ever archived
   */
  public record Partition(
      int index, Range log, Optional<OffsetCoverage> coverage, long firstStart) {}

  /** Reads topic and table afresh. Nothing may be deleted before {@link #limitedBy} is applied. */
  public static TrimPlan of(
      ArchiveTable table, TrimRule rule, Set<Integer> partitions, Instant now) {
    KafkaTopic topic = table.describeTopicAgain();
    long[] logStarts = topic.logStarts();
    long[] highWatermarks = topic.highWatermarks();
    ArchiveProgress progress = table.refresh();
    Map<Integer, Long> firstStarts = ProgressFormat.readFirstStarts(table.iceberg().properties());
    List<Partition> facts = new ArrayList<>();
    for (int index : new TreeSet<>(partitions).headSet(logStarts.length)) {
      Range log = new Range(logStarts[index], highWatermarks[index]);
      facts.add(new Partition(index, log, progress.of(index), firstStarts.getOrDefault(index, 0L)));
    }
    return of(
        TopicIdentity.of(table.iceberg()),
        topic.cleanupPolicy().compacts(),
        rule,
        facts,
        (partition, allowed) -> firstToKeepByTime(table, rule, partition, allowed, now));
  }

  /** {@code archived} is the topic as its table records it. */
  public static TrimPlan of(
      TopicIdentity archived,
      boolean isCompacted,
      TrimRule rule,
      List<Partition> partitions,
      ToLongBiFunction<Integer, Range> firstToKeepByTime) {
    TrimPlan plan = new TrimPlan(archived.topic(), rule, new TreeMap<>(), new ArrayList<>());
    for (Partition partition : partitions) {
      long end =
          partition
              .coverage
              .filter(found -> found.unverified().isEmpty())
              .map(OffsetCoverage::end)
              .orElse(0L);
      Range allowed =
          new Range(partition.log.from(), Math.min(end, partition.log.to() - rule.keepRecords()));
      if (allowed.isEmpty()) {
        continue;
      }
      if (isCompacted) {
        plan.hold(
            partition.index,
            PartitionNotice.Kind.COMPACTED,
            "is not trimmed, because the topic is compacted");
      } else if (!archived.hasId()) {
        plan.hold(
            partition.index,
            PartitionNotice.Kind.NO_TOPIC_ID,
            "is not trimmed, because without topic ids a re-created topic could pass for the"
                + " archived one. Upgrade the brokers to Kafka 2.8 or later");
      } else if (allowed.from() < partition.firstStart) {
        plan.hold(
            partition.index,
            PartitionNotice.Kind.NEVER_ARCHIVED,
            "is not trimmed while Kafka has offsets %s, which are from before `archive.from` and in no archive"
                .formatted(new Range(allowed.from(), partition.firstStart)));
      } else {
        plan.toDelete.put(
            partition.index,
            new Range(allowed.from(), firstToKeepByTime.applyAsLong(partition.index, allowed)));
      }
    }
    plan.toDelete.values().removeIf(Range::isEmpty);
    return plan;
  }

  /** Whether {@link #limitedBy} will ask for the groups. */
  public boolean needsGroups() {
    return !toDelete.isEmpty() && !rule.groupsUsingThaw().contains("*");
  }

  /** Leaves out what groups still need. The deployment's own {@code archiverGroup} is ignored. */
  public TrimPlan limitedBy(Supplier<ClusterGroups> groups, String archiverGroup) {
    TrimPlan plan = new TrimPlan(topic, rule, new TreeMap<>(toDelete), new ArrayList<>(holds));
    if (needsGroups()) {
      plan.waitFor(groups.get(), id -> !id.equals(archiverGroup) && !rule.usesThaw(id));
    }
    if (rule.dryRun()) {
      plan.holdAll(
          PartitionNotice.Kind.DRY_RUN,
          range -> "would have offsets %s trimmed, but for `dry-run`".formatted(range));
    }
    return plan;
  }

  public TrimPlan only(BiPredicate<Integer, Range> still) {
    SortedMap<Integer, Range> left = new TreeMap<>(toDelete);
    left.entrySet().removeIf(entry -> !still.test(entry.getKey(), entry.getValue()));
    return new TrimPlan(topic, rule, left, holds);
  }

  /** Goes by row, since compaction puts old and new records in one file. */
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
    return new TimestampScan(table.iceberg())
        .first(partlyYoung, partition, limit, row -> row.archivedAt() > cutoff);
  }

  private void waitFor(ClusterGroups cluster, Predicate<String> mayReadBrokers) {
    if (!cluster.areAllVisible()) {
      holdAll(
          PartitionNotice.Kind.HIDDEN_GROUPS,
          range ->
              "is not trimmed, because Thaw cannot see which groups still need it. Allow its user"
                  + " to Describe the cluster, or set `groups-using-thaw: '*'`");
    }
    for (Map.Entry<String, Throwable> unknown : cluster.unknown().entrySet()) {
      if (mayReadBrokers.test(unknown.getKey())) {
        throw new IllegalStateException(
            "cannot tell what group " + unknown.getKey() + " still needs", unknown.getValue());
      }
    }
    for (Map.Entry<String, ReadingGroup> group : cluster.groups().entrySet()) {
      if (group.getValue().topics().contains(topic) && mayReadBrokers.test(group.getKey())) {
        waitFor(group.getKey(), group.getValue());
      }
    }
    toDelete.values().removeIf(Range::isEmpty);
  }

  private void waitFor(String id, ReadingGroup group) {
    toDelete.replaceAll(
        (partition, range) -> {
          long needed = group.needs(new TopicPartition(topic, partition));
          if (needed >= range.to()) {
            return range;
          }
          hold(
              partition,
              PartitionNotice.Kind.GROUP,
              "is not trimmed beyond offset %d, which group %s still needs. If that group reads through Thaw, list it in `groups-using-thaw`"
                  .formatted(needed, id));
          return new Range(range.from(), needed);
        });
  }

  private void holdAll(PartitionNotice.Kind kind, Function<Range, String> message) {
    toDelete.forEach((partition, range) -> hold(partition, kind, message.apply(range)));
    toDelete.clear();
  }

  private void hold(int partition, PartitionNotice.Kind kind, String message) {
    holds.add(new PartitionNotice(partition, kind, message));
  }
}
