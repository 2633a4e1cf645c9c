package dev.thaw.storage.safety.tombstones;

import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.table.index.FileIndex;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Table;

/** One partition of a compacted topic, and what its table has of it. */
public record CompactedPartition(
    KafkaTopic topic, int partition, Table table, List<IndexedFile> files, long archiveEnd) {
  /**
   * A time before which the table has every tombstone, as far as the table alone can tell. Any
   * tombstone that it lacks came after its last row.
   */
  public static Instant lastRowTime(List<IndexedFile> files) {
    return files.stream()
        .max(Comparator.comparingLong(file -> file.offsets().max()))
        .map(file -> Math.min(file.timestamps().max(), file.archivedAt().max()))
        .filter(millis -> millis != Long.MAX_VALUE)
        .map(Instant::ofEpochMilli)
        .orElse(Instant.EPOCH);
  }

  /** Whether Kafka's cleaner has had time to remove a tombstone that came after these files. */
  public static boolean mayHaveLostTombstones(
      CleanupPolicy policy, List<IndexedFile> files, Instant now) {
    return policy.compacts() && lastRowTime(files).plus(policy.tombstoneLife()).isBefore(now);
  }

  /** The partitions of an archive for which {@link #mayHaveLostTombstones} holds. */
  public static List<CompactedPartition> atRisk(KafkaTopic topic, Table table) {
    if (!topic.cleanupPolicy().compacts()) {
      return List.of();
    }
    long[] ends = topic.lastStableOffsets();
    FileIndex index = FileIndex.EMPTY.updated(table, ThawLayout.bind(table));
    ArchiveProgress progress = ArchiveProgress.read(table, () -> index);
    List<CompactedPartition> found = new ArrayList<>();
    for (int partition = 0; partition < ends.length; partition++) {
      List<IndexedFile> files = index.files(partition);
      long end = progress.end(partition);
      if (end < ends[partition]
          && !files.isEmpty()
          && mayHaveLostTombstones(topic.cleanupPolicy(), files, Instant.now())) {
        found.add(new CompactedPartition(topic, partition, table, files, end));
      }
    }
    return found;
  }

  /** Returns a notice if replaying the table and then the log would bring deleted keys back. */
  public Optional<PartitionNotice> revivedKeys(TopicReader reader) {
    return archiveEnd < topic.logStarts()[partition]
            || LostTombstones.find(this, reader).unwritten() == 0
        ? Optional.empty()
        : Optional.of(
            new PartitionNotice(
                partition,
                PartitionNotice.Kind.COMPACTED_AWAY,
                "had tombstones compacted away before they were archived, so deleted keys would"
                    + " come back. Run the archiver, which writes them anew"));
  }
}
