package dev.thaw.storage.replay.settings;

import dev.thaw.storage.record.BatchStyle;

/**
 * How one read of a partition is made.
 *
 * @param maxBytes the most to return, but a read always returns one whole batch
 * @param turnAmong 0 if there is memory to read ahead for this reader. Otherwise about this many
 *     partitions take turns, and the read loads no more than the whole chunks that it can return.
 */
public record ReadOptions(int maxBytes, BatchStyle style, int turnAmong) {
  public static ReadOptions plain(int maxBytes) {
    return new ReadOptions(maxBytes, BatchStyle.PLAIN, 0);
  }

  public boolean takesTurns() {
    return turnAmong > 0;
  }

  public ReadOptions uncompressed() {
    return new ReadOptions(maxBytes, style.uncompressed(), turnAmong);
  }
}
