package dev.thaw.storage.inspect;

import static java.util.stream.Collectors.groupingBy;

import dev.thaw.codec.columns.table.ColumnChanges;
import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.copy.CopyPlan;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.ArchiverActivity;
import dev.thaw.storage.archive.settings.TrimRule;
import dev.thaw.storage.archive.trim.ClusterGroups;
import dev.thaw.storage.archive.trim.TrimPlan;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.RetentionRiskCheck;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.safety.tombstones.ArchivedLog;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.progress.ArchiveProgress;
import dev.thaw.storage.table.progress.ProgressFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.catalog.TableIdentifier;

/** Works out a topic's status with the archiver's own plans, so that no archiver need be asked. */
public final class StatusCheck {
  private final ArchiverContext archiver;
  private final TopicReader reader;
  private final boolean archiverRuns;
  private final long began = System.nanoTime();

  public StatusCheck(ArchiverContext archiver, TopicReader reader) {
    this.archiver = archiver;
    this.reader = reader;
    this.archiverRuns =
        archiver.group().isEmpty()
            || AdminFutures.get(archiver.admin().listGroups().all(), "list the groups").stream()
                .anyMatch(
                    group ->
                        group.groupId().equals(archiver.group())
                            && ClusterGroups.hasMembers(group));
  }

  /** {@code archived} is absent for a topic that this config serves but does not archive. */
  public TopicStatus of(String name, TableIdentifier id, Optional<ArchivedTopic> archived) {
    List<TopicStatus.Partition> partitions = List.of();
    try {
      SourceTopic topic = SourceTopic.describe(archiver.admin(), name);
      // Before the table is read, or a commit and a trim in between would look like a hole.
      long[] logStarts = topic.logStarts();
      Optional<ArchiveSettings> settings =
          archived.filter(wanted -> wanted.isTaken(archiver.admin())).map(ArchivedTopic::settings);
      List<PartitionNotice> notices = new ArrayList<>();
      if (archived.isPresent() && settings.isEmpty()) {
        topic
            .allPartitions()
            .forEach(
                partition ->
                    notices.add(
                        new PartitionNotice(
                            partition, PartitionNotice.Kind.SKIPPED, ArchivedTopic.SKIPPED)));
      }
      partitions = partitions(topic, logStarts, new ArchiveProgress(Map.of(), Map.of()), notices);
      if (!archiver.catalog().tableExists(id)) {
        return new TopicStatus(
            name,
            id,
            partitions,
            0,
            0,
            archived.isPresent()
                ? Optional.empty()
                : Optional.of("table %s does not exist".formatted(id)));
      }
      ArchiveTable table =
          new ArchiveTable(archiver.catalog().loadTable(id), topic, archiver.clock());

      CopyPlan plan = CopyPlan.check(table, reader, topic.allPartitions());
      partitions = partitions(topic, logStarts, plan.progress(), plan.faults());
      notices.addAll(plan.faults());
      notices.addAll(compactedAway(table));
      notices.addAll(pendingColumns(table, settings));
      ArchivedLog.atRisk(topic, table.iceberg())
          .forEach(log -> log.revivedKeys(reader).ifPresent(notices::add));
      notices.addAll(RetentionRiskCheck.of(topic, plan.progress(), archiver.clock().instant()));
      if (settings.isPresent() && !archiverRuns) {
        partitions.stream()
            .filter(partition -> partition.lag() > 0)
            .forEach(
                partition ->
                    notices.add(
                        new PartitionNotice(
                            partition.partition(),
                            PartitionNotice.Kind.NO_ARCHIVER,
                            "waits for an archiver: group %s has no members"
                                .formatted(archiver.group()))));
      }
      for (ArchiverActivity work : ArchiverActivity.values()) {
        if (settings.filter(given -> given.paused().contains(work)).isPresent()) {
          topic
              .allPartitions()
              .forEach(
                  partition ->
                      notices.add(
                          new PartitionNotice(
                              partition,
                              PartitionNotice.Kind.PAUSED,
                              "has its %s paused by the config".formatted(work))));
        }
      }
      settings
          .flatMap(ArchiveSettings::trim)
          .ifPresent(rule -> notices.addAll(trimHolds(table, rule, plan)));
      return new TopicStatus(
          name,
          id,
          partitions(topic, logStarts, plan.progress(), notices),
          table.index().all().stream().mapToLong(IndexedFile::undecoded).sum(),
          0,
          Optional.empty());
    } catch (RuntimeException e) {
      return new TopicStatus(name, id, partitions, 0, 0, Optional.of(ErrorCauses.describe(e)));
    }
  }

  private List<PartitionNotice> trimHolds(ArchiveTable table, TrimRule rule, CopyPlan plan) {
    TrimPlan trim =
        TrimPlan.of(table, rule, plan.sound(), archiver.clock().instant())
            .given(() -> archiver.groups().since(began).groups(), archiver.group());
    List<PartitionNotice> holds = new ArrayList<>(trim.holds());
    if (!trim.doomed().isEmpty()) {
      try {
        archiver.claims().requireWritable();
      } catch (RuntimeException e) {
        trim.doomed()
            .keySet()
            .forEach(
                partition ->
                    holds.add(
                        new PartitionNotice(
                            partition,
                            PartitionNotice.Kind.UNCLAIMED,
                            "is not trimmed, because Thaw cannot claim the records for their table:"
                                + " "
                                + ErrorCauses.describe(e))));
      }
    }
    return holds;
  }

  /** Partition 0 stands for the table. */
  private static List<PartitionNotice> pendingColumns(
      ArchiveTable table, Optional<ArchiveSettings> settings) {
    String way =
        settings.filter(given -> given.pauses(ArchiverActivity.MAINTENANCE)).isPresent()
            ? "Maintenance is paused, so resume it, or run `thaw retype`"
            : "The archiver is filling them";
    return ColumnChanges.of(table.metadata()).pending().stream()
        .map(
            column ->
                new PartitionNotice(
                    0,
                    PartitionNotice.Kind.PENDING_COLUMN,
                    "is like all partitions without the column %s, until the old rows have it as %s. %s"
                        .formatted(
                            column.path(table.iceberg().schema()),
                            table.iceberg().schema().findType(column.column()),
                            way)))
        .toList();
  }

  private static List<PartitionNotice> compactedAway(ArchiveTable table) {
    return ProgressFormat.readCompactedAway(table.iceberg().properties()).entrySet().stream()
        .map(
            offsets ->
                new PartitionNotice(
                    offsets.getKey(),
                    PartitionNotice.Kind.COMPACTED_AWAY,
                    "had versions compacted away before they were archived, within offsets %s. Each key that Kafka showed to be deleted has a tombstone in the table. For keys last written before Kafka's log start, that could not be told. Remove the table property %s to end this notice"
                        .formatted(offsets.getValue(), ProgressFormat.COMPACTED_AWAY)))
        .toList();
  }

  private static List<TopicStatus.Partition> partitions(
      SourceTopic topic,
      long[] logStarts,
      ArchiveProgress progress,
      List<PartitionNotice> notices) {
    long[] highWatermarks = topic.highWatermarks();
    Map<Integer, List<PartitionNotice>> byPartition =
        notices.stream().collect(groupingBy(PartitionNotice::partition));
    return IntStream.range(0, topic.partitions())
        .mapToObj(
            partition -> {
              Optional<OffsetCoverage> coverage = progress.of(partition);
              long start = logStarts[partition];
              return new TopicStatus.Partition(
                  partition,
                  coverage.map(found -> new Range(found.start(), found.end())),
                  new Range(start, highWatermarks[partition]),
                  new Range(Math.max(start, progress.end(partition)), highWatermarks[partition])
                      .size(),
                  coverage.map(found -> found.holesGiven(start)).orElse(List.of()),
                  byPartition.getOrDefault(partition, List.of()));
            })
        .toList();
  }
}
