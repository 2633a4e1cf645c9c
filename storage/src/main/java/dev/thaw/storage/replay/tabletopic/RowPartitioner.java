package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.PartitionFile;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Deals numbered rows to partitions. Rows with a key go where Kafka's producer would send them, and
 * keep their number as their offset, which leaves gaps. Others take turns.
 */
record RowPartitioner(int partitions, boolean byKey) {
  int partition(long number, @Nullable ByteBuffer key) {
    return byKey && key != null
        ? Utils.toPositive(Utils.murmur2(Utils.toArray(key))) % partitions
        : (int) (number % partitions);
  }

  long offset(long number) {
    return byKey ? number : number / partitions;
  }

  /** The lowest offset that a row with this number or a higher one can have in the partition. */
  long offsetFrom(long number, int partition) {
    return byKey ? number : number / partitions + (number % partitions > partition ? 1 : 0);
  }

  /** The offsets that rows with these numbers can have in the partition. They may be none. */
  ColumnBounds offsets(ColumnBounds numbers, int partition) {
    return new ColumnBounds(
        offsetFrom(numbers.min(), partition), offsetFrom(numbers.max() + 1, partition) - 1);
  }

  /** A partition's share of a file, whose offsets are still numbers. */
  Optional<PartitionFile> share(PartitionFile numbered, int partition) {
    return Optional.of(offsets(numbered.offsets(), partition))
        .filter(offsets -> !offsets.isEmpty())
        .map(
            offsets ->
                new PartitionFile(
                    numbered.file(), offsets, numbered.maxTimestamp(), numbered.sortedRows()));
  }
}
