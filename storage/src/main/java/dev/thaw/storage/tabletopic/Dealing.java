package dev.thaw.storage.tabletopic;

import dev.thaw.storage.index.Bounds;
import dev.thaw.storage.index.FilePart;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Deals numbered rows to partitions. Rows with a key go where Kafka's producer would send them, and
 * keep their number as their offset, which leaves gaps. Others take turns.
 */
record Dealing(int partitions, boolean byKey) {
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

  /** A partition's share of a file, whose offsets are still numbers. */
  Optional<FilePart> share(FilePart numbered, int partition) {
    long first = offsetFrom(numbered.offsets().min(), partition);
    long last = offsetFrom(numbered.offsets().max() + 1, partition) - 1;
    return first > last
        ? Optional.empty()
        : Optional.of(
            new FilePart(
                numbered.file(),
                new Bounds(first, last),
                numbered.maxTimestamp(),
                Optional.empty()));
  }
}
