package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.PartitionFile;
import java.nio.ByteBuffer;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Assigns numbered rows to partitions. A row with a key goes where Kafka's producer would send it,
 * and keeps its number as its offset, which leaves gaps. Other rows go round-robin.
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

  /** Turns a file's row numbers into one partition's offsets, if that partition can have any. */
  Stream<PartitionFile> inPartition(PartitionFile file, int partition) {
    return Stream.of(offsets(file.offsets(), partition))
        .filter(offsets -> !offsets.isEmpty())
        .map(own -> new PartitionFile(file.file(), own, file.maxTimestamp(), file.sortedRows()));
  }
}
