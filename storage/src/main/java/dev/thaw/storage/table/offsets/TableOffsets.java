package dev.thaw.storage.table.offsets;

import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.index.PartitionFile;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table's files, by the Kafka partitions that they have rows of.
 *
 * @param unplaced how many rows have no partition or no offset
 * @param filesRead how many files had to be read to know this
 */
public record TableOffsets(
    Map<Integer, List<PartitionFile>> byPartition, long unplaced, int filesRead) {
  public List<PartitionFile> of(int partition) {
    return byPartition.getOrDefault(partition, List.of());
  }

  /** Returns the range of offsets that each file spans in a partition. */
  public List<Range> fileRanges(int partition) {
    return of(partition).stream()
        .map(file -> new Range(file.offsets().min(), file.offsets().max() + 1))
        .toList();
  }

  /** Returns the range from a partition's first offset to one past its last. */
  public Optional<Range> range(int partition) {
    return fileRanges(partition).stream().reduce(Range::enclosing);
  }

  /** Returns the coverage of another writer's table, by partition. */
  public Map<Integer, OffsetCoverage> coverage() {
    return byPartition.keySet().stream()
        .collect(toMap(key -> key, key -> OffsetCoverage.of(range(key).orElseThrow())));
  }
}
