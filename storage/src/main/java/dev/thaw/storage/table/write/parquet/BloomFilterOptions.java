package dev.thaw.storage.table.write.parquet;

import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_DEFAULT;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES;
import static org.apache.iceberg.TableProperties.PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT;
import static org.apache.iceberg.util.PropertyUtil.propertyAsDouble;
import static org.apache.iceberg.util.PropertyUtil.propertyAsInt;
import static org.apache.iceberg.util.PropertyUtil.propertyAsLong;
import static org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter.LOWER_BOUND_BYTES;
import static org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter.UPPER_BOUND_BYTES;

import java.util.Map;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;

/**
 * What a table's properties say about the size of one column's Bloom filters. Every size is a power
 * of two: Parquet allows any number of blocks, but Arrow's reader refuses the others.
 *
 * @param declaredValues how many distinct values the table says that a chunk has, or 0
 */
record BloomFilterOptions(double falsePositives, long declaredValues, int maxBytes) {

  /** {@code name} is the column's name in the properties. */
  static BloomFilterOptions of(Map<String, String> properties, String name) {
    int limit =
        propertyAsInt(
            properties, PARQUET_BLOOM_FILTER_MAX_BYTES, PARQUET_BLOOM_FILTER_MAX_BYTES_DEFAULT);
    return new BloomFilterOptions(
        propertyAsDouble(
            properties,
            PARQUET_BLOOM_FILTER_COLUMN_FPP_PREFIX + name,
            PARQUET_BLOOM_FILTER_COLUMN_FPP_DEFAULT),
        propertyAsLong(properties, PARQUET_BLOOM_FILTER_COLUMN_NDV_PREFIX + name, 0),
        Integer.highestOneBit(Math.max(LOWER_BOUND_BYTES, Math.min(UPPER_BOUND_BYTES, limit))));
  }

  /** Returns the smallest size that a filter can have with at least so many bytes. */
  static int sizeOfAtLeast(long bytes) {
    return Math.toIntExact(Long.highestOneBit(2 * Math.max(LOWER_BOUND_BYTES, bytes) - 1));
  }

  /** Whether the table has chosen the size, whatever it costs. */
  boolean hasFixedSize() {
    return declaredValues > 0;
  }

  /** Returns the size beyond which a filter of so many distinct values need not or may not grow. */
  int wantedBytes(long values) {
    int bits =
        BlockSplitBloomFilter.optimalNumOfBits(
            hasFixedSize() ? declaredValues : values, falsePositives);
    return Math.min(maxBytes, sizeOfAtLeast(bits / Byte.SIZE));
  }
}
