package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafType;
import dev.thaw.codec.batch.LeafValues;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.apache.iceberg.FieldMetrics;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.internal.column.columnindex.BinaryTruncator;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/**
 * Describes the values of one column of one file: the bounds of each page, and what Iceberg wants
 * to know about floating-point numbers. It passes them on to the column's Bloom filter.
 */
final class ValueStatistics {
  /** Whole forms would fill a small file's footer. */
  private static final int FORM_BOUND_BYTES = 16;

  /** The bounds of every row group stay in memory until the file ends, and no limit counts them. */
  private static final int BOUND_BYTES = 1024;

  private final LeafOptions column;
  private final @Nullable BloomFilterBuilder filter;
  private Statistics<?> page;

  private long values;
  private long nulls;
  private long nans;

  /** These bounds of the file leave out NaN, which Parquet's bounds do not. */
  private double lowest = Double.POSITIVE_INFINITY;

  private double highest = Double.NEGATIVE_INFINITY;

  ValueStatistics(LeafOptions column, @Nullable BloomFilterBuilder filter) {
    this.column = column;
    this.filter = filter;
    this.page = column.newStatistics();
  }

  /** Notes the first {@code count} of a page's values, each of which occurs so many times. */
  void add(long[] from, int count, int times, byte[] bytes) {
    values += (long) count * times;
    if (column.isReal()) {
      addReals(from, count, times);
    } else if (column.hasStatistics && column.type.hasSlices()) {
      addSlices(from, count, bytes);
    } else if (column.hasStatistics) {
      addIntegers(from, count);
    }
    if (filter != null) {
      filter.add(from, count, times, bytes);
    }
  }

  /** Notes a chunk that is copied as it is stored. It has no NaN. */
  void addCopied(ColumnMetaData chunk) {
    if (column.isReal()) {
      long chunkNulls = chunk.getStatistics().getNull_count();
      nulls += chunkNulls;
      values += chunk.getNum_values() - chunkNulls;
      if (chunkNulls < chunk.getNum_values()) {
        lowest = Math.min(lowest, real(chunk.getStatistics().getMin_value()));
        highest = Math.max(highest, real(chunk.getStatistics().getMax_value()));
      }
    }
  }

  Statistics<?> endPage(int pageNulls) {
    Statistics<?> ended = page;
    ended.incrementNumNulls(pageNulls);
    nulls += pageNulls;
    page = column.newStatistics();
    return ended;
  }

  /** Returns nothing if the footer says all that Iceberg needs. */
  Optional<FieldMetrics<?>> fileMetrics() {
    if (!column.isReal()) {
      return Optional.empty();
    }
    boolean isFloat = column.type == LeafType.FLOAT;
    return Optional.of(
        new FieldMetrics<>(
            column.descriptor.getPrimitiveType().getId().intValue(),
            values + nulls,
            nulls,
            nans,
            bound(lowest),
            bound(highest),
            isFloat ? Types.FloatType.get() : Types.DoubleType.get()));
  }

  private @Nullable Object bound(double value) {
    if (values == nans) {
      return null;
    }
    return column.type == LeafType.FLOAT ? (Object) (float) value : (Object) value;
  }

  private double real(byte[] plain) {
    ByteBuffer bytes = ByteBuffer.wrap(plain).order(ByteOrder.LITTLE_ENDIAN);
    return column.type == LeafType.FLOAT ? bytes.getFloat() : bytes.getDouble();
  }

  private void addIntegers(long[] from, int count) {
    long min = from[0];
    long max = min;
    for (int i = 1; i < count; i++) {
      min = Math.min(min, from[i]);
      max = Math.max(max, from[i]);
    }
    includeInteger(min);
    includeInteger(max);
  }

  private void includeInteger(long value) {
    switch (column.type) {
      case BOOLEAN -> page.updateStats(value != 0);
      case INT32 -> page.updateStats((int) value);
      default -> page.updateStats(value);
    }
  }

  private void addReals(long[] from, int count, int times) {
    boolean isFloat = column.type == LeafType.FLOAT;
    double min = Double.POSITIVE_INFINITY;
    double max = Double.NEGATIVE_INFINITY;
    int pageNans = 0;
    for (int i = 0; i < count; i++) {
      double value =
          isFloat ? Float.intBitsToFloat((int) from[i]) : Double.longBitsToDouble(from[i]);
      if (Double.isNaN(value)) {
        pageNans++;
      } else {
        min = Math.min(min, value);
        max = Math.max(max, value);
      }
    }
    if (pageNans < count) {
      includeReal(min);
      includeReal(max);
    }
    if (pageNans > 0) {
      // Readers then distrust the page's bounds, as they must.
      includeReal(Double.NaN);
    }
    nans += (long) pageNans * times;
    lowest = Math.min(lowest, min);
    highest = Math.max(highest, max);
  }

  private void includeReal(double value) {
    if (column.type == LeafType.FLOAT) {
      page.updateStats((float) value);
    } else {
      page.updateStats(value);
    }
  }

  /** The first eight bytes settle most comparisons. Only a decimal's first bit is a sign. */
  private void addSlices(long[] from, int count, byte[] bytes) {
    long flip = column.isDecimal() ? 0 : Long.MIN_VALUE;
    long min = from[0];
    long max = min;
    long minWord = firstWord(bytes, min) ^ flip;
    long maxWord = minWord;
    for (int i = 1; i < count; i++) {
      long slice = from[i];
      long word = firstWord(bytes, slice) ^ flip;
      if (word < minWord || (word == minWord && SliceBytes.compare(bytes, slice, min) < 0)) {
        min = slice;
        minWord = word;
      } else if (word > maxWord || (word == maxWord && SliceBytes.compare(bytes, slice, max) > 0)) {
        max = slice;
        maxWord = word;
      }
    }

    int length = column.isForm ? FORM_BOUND_BYTES : BOUND_BYTES;
    BinaryTruncator cutter = BinaryTruncator.getTruncator(column.descriptor.getPrimitiveType());
    Binary upper = cutter.truncateMax(SliceBytes.borrow(bytes, max), length);
    if (upper.length() > BOUND_BYTES) {
      // Nothing shorter lies above a run of the highest byte. The whole chunk then has no bounds.
      page = Statistics.noopStats(column.descriptor.getPrimitiveType());
      return;
    }
    page.updateStats(cutter.truncateMin(SliceBytes.borrow(bytes, min), length));
    page.updateStats(upper);
  }

  private static long firstWord(byte[] bytes, long slice) {
    return SliceBytes.word(bytes, LeafValues.start(slice), LeafValues.length(slice));
  }
}
