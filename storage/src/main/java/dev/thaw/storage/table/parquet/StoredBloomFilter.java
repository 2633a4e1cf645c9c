package dev.thaw.storage.table.parquet;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import dev.thaw.storage.table.parquet.ByteRanges.Source;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Util;
import org.apache.parquet.io.api.Binary;

/**
 * The Bloom filter of one column of one row group. One flipped bit in it would hide records, so
 * only a filter that matches the file's checksums is used. Any other counts as absent, and the
 * column itself must answer: that goes for a damaged filter, for those of release 0.1.0, and for
 * those of other writers. Ask with the type that the column has in the file. Thread-safe.
 */
final class StoredBloomFilter {
  /** It keeps working state between calls. */
  private final BlockSplitBloomFilter filter;

  private StoredBloomFilter(BlockSplitBloomFilter filter) {
    this.filter = filter;
  }

  /** Returns where the chunk's filter lies, unless it has none that could be verified. */
  static Optional<Extent> extent(ColumnMetaData chunk, MetadataChecksums checksums) {
    return checksums.isPresent() && chunk.getBloom_filter_length() > 0
        ? Optional.of(Extent.of(chunk.getBloom_filter_offset(), chunk.getBloom_filter_length()))
        : Optional.empty();
  }

  /** Copies a filter from the bytes of its {@link #extent}. */
  static Optional<StoredBloomFilter> of(Source stored, MetadataChecksums checksums) {
    if (!checksums.has(stored.array(), stored.position(), stored.available())) {
      return Optional.empty();
    }
    try {
      BloomFilterHeader header = Util.readBloomFilterHeader(stored);
      boolean isKnown =
          header.getAlgorithm().isSetBLOCK()
              && header.getHash().isSetXXHASH()
              && header.getCompression().isSetUNCOMPRESSED()
              && header.getNumBytes() == stored.available();
      return isKnown
          ? Optional.of(new StoredBloomFilter(new BlockSplitBloomFilter(stored.readAllBytes())))
          : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Takes a value as Parquet's plain encoding has it, without a length before it. */
  synchronized boolean mightContain(byte[] plain) {
    return filter.findHash(filter.hash(Binary.fromConstantByteArray(plain)));
  }

  synchronized boolean mightContain(long value) {
    return filter.findHash(filter.hash(value));
  }

  synchronized boolean mightContain(int value) {
    return filter.findHash(filter.hash(value));
  }
}
