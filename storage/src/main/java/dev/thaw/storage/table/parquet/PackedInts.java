package dev.thaw.storage.table.parquet;

import java.util.Arrays;

/** Parquet's two bit-packed integer encodings. */
final class PackedInts {
  private PackedInts() {}

  /** Decodes the hybrid of repeated and bit-packed runs, used for levels and dictionary ids. */
  static void decodeRuns(PageInput in, int width, int[] out, int count) {
    int done = 0;
    while (done < count) {
      long header = in.readVarint();
      boolean packed = (header & 1) == 1;
      int run = (int) Math.min(count - done, packed ? (header >>> 1) * 8 : header >>> 1);
      if (packed) {
        // The last run's padding may be left out.
        int start = in.take(((long) run * width + 7) / 8);
        for (int i = 0; i < run; i++) {
          out[done + i] = (int) in.packedAt(start, i, width);
        }
      } else {
        Arrays.fill(out, done, done + run, (int) in.packedAt(in.take((width + 7) / 8), 0, width));
      }
      done += run;
    }
  }

  /** Decodes DELTA_BINARY_PACKED. For 32-bit values, only the low half of each result counts. */
  static void decodeDeltas(PageInput in, long[] out, int count) {
    int blockSize = (int) in.readVarint();
    int miniBlocks = (int) in.readVarint();
    CorruptFileException.check(
        miniBlocks > 0
            && blockSize >= miniBlocks
            && blockSize / miniBlocks % Byte.SIZE == 0
            && in.readVarint() == count,
        "a delta page has a wrong header");
    int miniBlockSize = blockSize / miniBlocks;
    long value = in.readZigzag();
    out[0] = value;
    int done = 1;
    while (done < count) {
      long minDelta = in.readZigzag();
      int widths = in.take(miniBlocks);
      for (int miniBlock = 0; miniBlock < miniBlocks && done < count; miniBlock++) {
        int width = in.bytes[widths + miniBlock];
        int start = in.take((long) miniBlockSize * width / 8);
        int run = Math.min(miniBlockSize, count - done);
        for (int i = 0; i < run; i++) {
          value += minDelta + in.packedAt(start, i, width);
          out[done++] = value;
        }
      }
    }
  }
}
