package dev.thaw.storage.archive.copy;

import dev.thaw.storage.archive.commit.ArchiveTable;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.RangeSink;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.PayloadScan;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Checks a table that was made on brokers without topic ids. Only its records can show that the
 * topic was re-created. Once the brokers have ids, the table gets the topic's.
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
    for (int partition : new TreeSet<>(all.healthy())) {
      Optional<Boolean> isSame = isSameRecord(table, reader, all, partition);
      if (isSame.orElse(false)) {
        break;
      } else if (isSame.isPresent()) {
        throw new UnusableTableException(
            "table %s has other records than topic %s at the same offsets, so the topic was re-created. Rename the old table, or set `table:` to another table"
                .formatted(table.iceberg().name(), live.topic()));
      }
    }
    if (live.hasId()
        && all.faults().stream()
            .noneMatch(fault -> fault.kind() == PartitionNotice.Kind.TRUNCATED)) {
      table.edit(metadata -> metadata.setProperties(live.idProperty()));
    }
  }

  /** Compares the partition's last row with Kafka's record. Empty if either is gone. */
  private static Optional<Boolean> isSameRecord(
      ArchiveTable table, TopicReader reader, CopyPlan plan, int partition) {
    long end = plan.progress().of(partition).map(OffsetCoverage::rowsEnd).orElse(0L);
    if (end <= plan.logStarts().getOrDefault(partition, 0L)) {
      return Optional.empty();
    }
    Range last = new Range(end - 1, end);
    List<PayloadScan.Payload> inKafka = new ArrayList<>();
    new RangeSink(partition, last, record -> inKafka.add(payload(record)))
        .readAll(reader, table.topic().name());
    List<Boolean> same = new ArrayList<>();
    List<IndexedFile> files = table.index().files(partition);
    new PayloadScan(table.iceberg())
        .read(files, partition, last, row -> inKafka.forEach(one -> same.add(row.equals(one))));
    return same.stream().findFirst();
  }

  private static PayloadScan.Payload payload(ConsumerRecord<ByteBuffer, ByteBuffer> one) {
    return new PayloadScan.Payload(one.offset(), one.timestamp(), one.key(), one.value());
  }
}
