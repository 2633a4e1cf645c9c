package dev.thaw.storage.table.parquet;

import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.condition.ValueTest;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Type;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One column of one row group, which can tell which rows pass a test. It is immutable. */
record SearchedColumn(
    InputFile file,
    MetadataChecksums checksums,
    ColumnChunk chunk,
    long rows,
    LeafColumn leaf,
    StoredColumn column) {

  /** Returns nothing unless the file stores the column as Iceberg does. */
  static Optional<SearchedColumn> of(
      InputFile file,
      MetadataChecksums checksums,
      ColumnChunk chunk,
      long rows,
      LeafColumn leaf,
      StoredColumn column) {
    Type stored = leaf.type();
    TypeID type = column.type().typeId();
    boolean fits =
        switch (type) {
          case BOOLEAN -> stored == Type.BOOLEAN;
          case INTEGER, LONG -> leaf.isWholeNumber();
          case FLOAT, DOUBLE ->
              stored == Type.FLOAT || (stored == Type.DOUBLE && type == TypeID.DOUBLE);
          case DATE -> stored == Type.INT32;
          case TIME -> leaf.meaning() == LeafColumn.Meaning.TIME;
          case TIMESTAMP -> leaf.meaning() == LeafColumn.Meaning.TIMESTAMP;
          case DECIMAL -> leaf.meaning() == LeafColumn.Meaning.OTHER && stored != Type.BYTE_ARRAY;
          case STRING, BINARY -> stored == Type.BYTE_ARRAY;
          case FIXED, UUID -> stored == Type.FIXED_LEN_BYTE_ARRAY;
          default -> false;
        };
    return Optional.of(new SearchedColumn(file, checksums, chunk, rows, leaf, column))
        .filter(
            found ->
                fits
                    && leaf.maxRepetition() == 0
                    && leaf.hasIcebergUnits()
                    && found.pages().decodable);
  }

  long workingBytes() {
    return chunk.getMeta_data().getTotal_compressed_size();
  }

  boolean mayPassByStatistics(ValueTest test) {
    Statistics known = chunk.getMeta_data().getStatistics();
    return known == null
        || column.mayPass(
            test,
            known.isSetNull_count() ? known.getNull_count() : null,
            rows,
            bound(known.min_value),
            bound(known.max_value));
  }

  Reading newReading() {
    return new Reading();
  }

  private ColumnPages pages() {
    return new ColumnPages(leaf, chunk, rows, checksums);
  }

  /** Converts a bound of Parquet's statistics, which is a plain value. */
  private @Nullable Object bound(@Nullable ByteBuffer plain) {
    if (plain == null) {
      return null;
    }
    return switch (leaf.type()) {
      case INT32, INT64, FLOAT, DOUBLE -> number(ColumnBounds.number(plain));
      case BOOLEAN -> number(plain.get(plain.position()));
      case BYTE_ARRAY -> column.ofBytes(plain);
      // A number that was cut short is no bound.
      case FIXED_LEN_BYTE_ARRAY, INT96 ->
          plain.remaining() == leaf.fixedLength() ? column.ofBytes(plain) : null;
    };
  }

  private Object number(long stored) {
    return column.ofNumber(leaf.type() == Type.FLOAT ? SlotTest.widened(stored) : stored);
  }

  /** Locates the column's Bloom filter, if it has one that can help with the test. */
  Optional<Extent> bloomFilter(ValueTest test) {
    TypeID type = column.type().typeId();
    boolean isHashedAsIs =
        leaf.isBinary()
            || (!column.isRecordTime() && (type == TypeID.INTEGER || type == TypeID.LONG));
    return test.isEquality() && isHashedAsIs && mayPassByStatistics(test)
        ? StoredBloomFilter.extent(chunk.getMeta_data(), checksums)
        : Optional.empty();
  }

  /** {@code filters} must have the bytes of {@link #bloomFilter}. */
  boolean mayPassByBloomFilter(ValueTest test, ByteRanges filters) {
    Object example = SqlValues.exampleOf(column.type());
    return bloomFilter(test)
        .flatMap(extent -> StoredBloomFilter.of(filters.source(extent), checksums))
        .map(
            filter ->
                test.literals().stream()
                    .anyMatch(literal -> mayHave(filter, literal.formFor(example))))
        .orElse(true);
  }

  private boolean mayHave(StoredBloomFilter in, @Nullable Object value) {
    if (value instanceof Long number) {
      return leaf.type() == Type.INT32
          ? in.mightContain(number.intValue())
          : in.mightContain(number.longValue());
    }
    return value instanceof ByteBuffer bytes && in.mightContain(ByteBuffers.toByteArray(bytes));
  }

  /** One search's use of the column's pages. It reads their indexes at most once. */
  final class Reading {
    private final ColumnPages pages = pages();
    private @Nullable ColumnIndex bounds;
    private boolean hasIndexes;

    RoaringBitmap inPagesThatMayPass(ValueTest test, RoaringBitmap among) {
      if (among.isEmpty() || !mayPassByStatistics(test)) {
        return new RoaringBitmap();
      }
      readIndexes();
      RoaringBitmap left = among.clone();
      ColumnIndex index = bounds;
      for (int page = 0; index != null && page < pages.pages(); page++) {
        long count = pages.firstRow(page + 1) - pages.firstRow(page);
        boolean mayPass =
            index.getNull_pages().get(page)
                ? test.holds(null)
                : column.mayPass(
                    test,
                    index.isSetNull_counts() && index.getNull_counts().get(page) >= 0
                        ? index.getNull_counts().get(page)
                        : null,
                    count,
                    bound(index.getMin_values().get(page)),
                    bound(index.getMax_values().get(page)));
        if (!mayPass) {
          left.remove(pages.firstRow(page), pages.firstRow(page + 1));
        }
      }
      return left;
    }

    private void readIndexes() {
      if (hasIndexes || pages.pageIndex == null) {
        return;
      }
      List<Extent> extents = StoredChunk.indexExtents(chunk);
      // Thrift's bounds may point into these bytes, so they are not given back.
      ByteRanges indexes = ByteRanges.read(file, extents, ByteRanges.Gaps.AVOID);
      pages.readPageIndex(indexes);
      try {
        bounds =
            extents.get(1).length() == 0
                ? null
                : Util.readColumnIndex(
                    checksums.checked(indexes.source(extents.get(1)), "a page index"));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      CorruptFileException.check(
          bounds == null || bounds.getNull_pagesSize() == pages.pages(),
          "a column's two page indexes disagree");
      hasIndexes = true;
    }

    /** Returns those of the rows that pass. */
    RoaringBitmap passing(ValueTest test, RoaringBitmap candidates) {
      RoaringBitmap among = inPagesThatMayPass(test, candidates);
      if (among.isEmpty()) {
        return among;
      }
      int from = among.first();
      int to = among.last() + 1;
      try (ByteRanges bytes =
              ByteRanges.read(file, pages.extents(from, to), ByteRanges.Gaps.AVOID);
          DecodeBuffers buffers = ParquetResources.of(file).takeBuffers()) {
        return new SlotTest(leaf, column, test).run(pages.open(bytes, from, to, buffers), among);
      }
    }
  }
}
