package dev.thaw.storage.table.write.parquet;

import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;

/**
 * One chunk's Bloom filter before its size is chosen. A hash picks its block by its highest bits,
 * so merging neighbouring blocks gives exactly the filter that a smaller size would have given.
 */
final class BloomFilterDraft {
  private static final int BLOCK_BYTES = 32;
  private static final int BITS_SET_PER_VALUE = 8;

  final BloomFilterOptions options;
  private final byte[] bits;
  private final BlockSplitBloomFilter filter;

  BloomFilterDraft(BloomFilterOptions options, int size) {
    this.options = options;
    this.bits = new byte[size];
    this.filter = new BlockSplitBloomFilter(bits);
  }

  void insert(long hash) {
    filter.insertHash(hash);
  }

  int size() {
    return bits.length;
  }

  /** Estimates the number of distinct values from the share of bits that they have left clear. */
  long distinctValues() {
    long clear = 0;
    for (LongBuffer words = ByteBuffer.wrap(bits).asLongBuffer(); words.hasRemaining(); ) {
      clear += Long.bitCount(~words.get());
    }
    double all = (double) bits.length * Byte.SIZE;
    return (long) Math.ceil(all / BITS_SET_PER_VALUE * Math.log(all / Math.max(1, clear)));
  }

  /** Returns the filter's bits at a size that divides the draft's. */
  byte[] shrunkTo(int size) {
    byte[] shrunk = new byte[size];
    int factor = bits.length / size;
    for (int block = 0; block < bits.length / BLOCK_BYTES; block++) {
      int to = block / factor * BLOCK_BYTES;
      for (int i = 0; i < BLOCK_BYTES; i++) {
        shrunk[to + i] |= bits[block * BLOCK_BYTES + i];
      }
    }
    return shrunk;
  }
}
