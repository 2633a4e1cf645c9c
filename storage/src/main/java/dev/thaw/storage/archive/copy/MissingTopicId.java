package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.RangeSink;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.PayloadScan;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Looks after a table that was made on brokers without topic ids. Only its records can show that
 * the topic was re-created. Once the brokers have ids, the table gets the topic's.
 */
final class MissingTopicId {
  private MissingTopicId() {}

  static void check(ArchiveTable table, TopicReader reader, CopyPlan plan) {
    TopicIdentity live = table.topic().identity();
    if (TopicIdentity.of(table.iceberg()).hasId() || (plan.tasks().isEmpty() && !live.hasId())) {
      return;
    }
    // A truncated partition may be a re-created one that is still short.
    CopyPlan all = CopyPlan.check(table, reader, table.topic().allPartitions());
    all.sound().stream()
        .sorted()
        .flatMap(partition -> isSameRecord(table, reader, all, partition).stream())
        .findFirst()
        .filter(same -> !same)
        .ifPresent(
            differs -> {
              throw new UnusableTableException(
                  "table %s has other records than topic %s at the same offsets, so the topic was re-created. Rename the old table, or set `table:` to another table"
                      .formatted(table.iceberg().name(), live.topic()));
            });
    if (live.hasId()
        && all.faults().stream()
            .noneMatch(fault -> fault.kind() == PartitionNotice.Kind.TRUNCATED)) {
      table.edit(metadata -> metadata.setProperties(live.idProperty()));
    }
  }

  /** Compares the partition's last row with Kafka's record. Nothing if either is gone. */
  private static Optional<Boolean> isSameRecord(
      ArchiveTable table, TopicReader reader, CopyPlan plan, int partition) {
    long end = plan.progress().of(partition).map(OffsetCoverage::rowsEnd).orElse(0L);
    if (end <= plan.logStarts().getOrDefault(partition, 0L)) {
      return Optional.empty();
    }
    Range last = new Range(end - 1, end);
    List<PayloadScan.Payload> inKafka = new ArrayList<>();
    new RangeSink(
            partition,
            last,
            record ->
                inKafka.add(
                    new PayloadScan.Payload(
                        record.offset(), record.timestamp(), record.key(), record.value())))
        .readAll(reader, table.topic().name());
    List<Boolean> same = new ArrayList<>();
    new PayloadScan(table.iceberg())
        .read(
            table.index().files(partition),
            partition,
            last,
            row -> inKafka.forEach(record -> same.add(row.equals(record))));
    return same.stream().findFirst();
  }
}
