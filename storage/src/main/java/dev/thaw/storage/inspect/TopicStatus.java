package dev.thaw.storage.inspect;

import dev.thaw.storage.kafka.PartitionNotice;
import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.load.BadRows;
import dev.thaw.storage.table.index.StoredSize;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * Where a topic's records are, and what holds archiving or trimming back.
 *
 * @param undecoded rows with a kafka_error, by the files' statistics
 * @param unplaced rows without a partition or an offset
 * @param stored absent for a table that is missing, unusable or another writer's
 * @param fault what stops the whole topic
 * @param badRows present for a topic with {@code changes}
 */
public record TopicStatus(
    String topic,
    TableIdentifier table,
    List<Partition> partitions,
    long undecoded,
    long unplaced,
    Optional<StoredSize> stored,
    Optional<String> fault,
    Optional<BadRows> badRows) {
  public TopicStatus(
      String topic,
      TableIdentifier table,
      List<Partition> partitions,
      long undecoded,
      long unplaced,
      Optional<StoredSize> stored,
      Optional<String> fault) {
    this(topic, table, partitions, undecoded, unplaced, stored, fault, Optional.empty());
  }

  /**
   * One partition.
   *
   * @param cold absent until the table knows the partition
   * @param lag the offsets in Kafka that are not archived yet
   */
  public record Partition(
      int partition,
      Optional<Range> cold,
      Range hot,
      long lag,
      List<Range> holes,
      List<PartitionNotice> notices) {
    static Partition of(
        int partition,
        Optional<OffsetCoverage> coverage,
        Range hot,
        List<PartitionNotice> notices) {
      long archiveEnd = coverage.map(OffsetCoverage::end).orElse(0L);
      return new Partition(
          partition,
          coverage.map(found -> new Range(found.start(), found.end())),
          hot,
          new Range(Math.max(hot.from(), archiveEnd), hot.to()).size(),
          coverage.map(found -> found.holesGiven(hot.from())).orElse(List.of()),
          notices);
    }

    public long holeOffsets() {
      return holes.stream().mapToLong(Range::size).sum();
    }
  }

  public static TopicStatus ofFault(String topic, TableIdentifier table, String fault) {
    return new TopicStatus(topic, table, List.of(), 0, 0, Optional.empty(), Optional.of(fault));
  }

  /** Returns this status with the other fault added, if there is one. */
  public TopicStatus withFault(Optional<String> other) {
    Optional<String> both =
        Stream.concat(fault.stream(), other.stream()).distinct().reduce((a, b) -> a + ". " + b);
    return new TopicStatus(topic, table, partitions, undecoded, unplaced, stored, both, badRows);
  }

  public List<String> warnings() {
    return badRows.map(BadRows::warnings).orElse(List.of());
  }

  public boolean hasFault() {
    return fault.isPresent()
        || partitions.stream()
            .flatMap(partition -> partition.notices.stream())
            .anyMatch(notice -> notice.kind().isFault());
  }
}
