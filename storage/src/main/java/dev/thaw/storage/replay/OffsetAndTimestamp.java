package dev.thaw.storage.replay;

import java.util.Comparator;

/** The record that a lookup by time found. */
public record OffsetAndTimestamp(long offset, long timestamp, int leaderEpoch) {
  /** Puts the greatest timestamp first, and among equals the lowest offset. */
  public static final Comparator<OffsetAndTimestamp> NEWEST_FIRST =
      Comparator.comparingLong(OffsetAndTimestamp::timestamp)
          .reversed()
          .thenComparingLong(OffsetAndTimestamp::offset);

  public static final Comparator<OffsetAndTimestamp> LOWEST_OFFSET_FIRST =
      Comparator.comparingLong(OffsetAndTimestamp::offset);
}
