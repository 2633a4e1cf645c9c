package dev.thaw.storage.latest;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.table.digest.DigestMap;

/**
 * Where a change stands among the others of its topic.
 *
 * @param time in microseconds: when Debezium made the event, or else the record's timestamp
 */
public record ChangeOrder(int partition, long offset, long time) {
  /** It takes this many fields of a {@link DigestMap}. */
  static final int FIELDS = 2;

  private static final int OFFSET_BITS = 48;

  static ChangeOrder in(DigestMap map, long slot, int firstField) {
    long position = map.get(slot, firstField);
    return new ChangeOrder(
        (int) (position >>> OFFSET_BITS),
        position & ((1L << OFFSET_BITS) - 1),
        map.get(slot, firstField + 1));
  }

  void store(DigestMap map, long slot, int firstField) {
    if (offset >>> OFFSET_BITS != 0 || partition >>> (Long.SIZE - OFFSET_BITS) != 0) {
      throw new UnusableTableException(
          "offset %d of partition %d is beyond the limits of `latest`"
              .formatted(offset, partition));
    }
    map.set(slot, firstField, (long) partition << OFFSET_BITS | offset);
    map.set(slot, firstField + 1, time);
  }

  /** Offsets decide within a partition. Between two, time does, and then the higher partition. */
  boolean isAfter(ChangeOrder other) {
    if (partition == other.partition) {
      return offset > other.offset;
    }
    return time != other.time ? time > other.time : partition > other.partition;
  }
}
