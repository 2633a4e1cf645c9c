package dev.thaw.storage.table.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.condition.StoredColumn;
import dev.thaw.storage.condition.ValueTest;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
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
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.RoaringBitmapWriter;

/** One column of one row group, which can tell which rows pass a test. It is immutable. */
record SearchedColumn(
    InputFile file,
    MetadataChecksums checksums,
    ColumnChunk chunk,
    long rows,
    LeafColumn leaf,
    StoredColumn column) {
  /** The ways to rule out rows, the cheapest first. */
  enum Step {
    STATISTICS,
    BLOOM_FILTER,
    PAGE_INDEX,
    VALUES
  }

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
    return column.ofNumber(
        leaf.type() == Type.FLOAT
            ? Double.doubleToLongBits(Float.intBitsToFloat((int) stored))
            : stored);
  }

  /** One search's use of the column. It reads the filter and the indexes at most once. */
  final class Reading {
    private final ColumnPages pages = pages();
    private @Nullable ColumnIndex bounds;
    private boolean hasIndexes;
    private @Nullable StoredBloomFilter filter;
    private boolean hasFilter;

    /** Returns those of the rows that may pass. After {@link Step#VALUES}, they do pass. */
    RoaringBitmap narrow(Step step, ValueTest test, RoaringBitmap among) {
      return switch (step) {
        case STATISTICS -> mayPassByStatistics(test) ? among : new RoaringBitmap();
        case BLOOM_FILTER ->
            mayPassByStatistics(test) && mayPassByBloomFilter(test) ? among : new RoaringBitmap();
        case PAGE_INDEX -> inPagesThatMayPass(test, among);
        case VALUES -> passing(test, inPagesThatMayPass(test, among));
      };
    }

    private boolean mayPassByBloomFilter(ValueTest test) {
      TypeID type = column.type().typeId();
      boolean isHashedAsIs =
          leaf.isBinary()
              || (!column.isRecordTime() && (type == TypeID.INTEGER || type == TypeID.LONG));
      if (!test.isEquality() || !isHashedAsIs) {
        return true;
      } else if (!hasFilter) {
        filter = StoredBloomFilter.read(file, chunk.getMeta_data(), checksums).orElse(null);
        hasFilter = true;
      }
      StoredBloomFilter found = filter;
      Object example = SqlValues.exampleOf(column.type());
      return found == null
          || test.literals().stream()
              .map(literal -> literal.formFor(example))
              .anyMatch(value -> mayHave(found, value));
    }

    private boolean mayHave(StoredBloomFilter in, @Nullable Object value) {
      if (value instanceof Long number) {
        return leaf.type() == Type.INT32
            ? in.mightContain(number.intValue())
            : in.mightContain(number.longValue());
      }
      return value instanceof ByteBuffer bytes && in.mightContain(ByteBuffers.toByteArray(bytes));
    }

    private RoaringBitmap inPagesThatMayPass(ValueTest test, RoaringBitmap among) {
      if (among.isEmpty() || !mayPassByStatistics(test) || !mayPassByBloomFilter(test)) {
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

    private RoaringBitmap passing(ValueTest test, RoaringBitmap among) {
      if (among.isEmpty()) {
        return among;
      }
      long from = among.first();
      long to = among.last() + 1L;
      RoaringBitmapWriter<RoaringBitmap> passed = RoaringBitmapWriter.writer().get();
      try (ByteRanges bytes =
              ByteRanges.read(file, pages.extents(from, to), ByteRanges.Gaps.AVOID);
          DecodeBuffers buffers = ParquetResources.of(file).takeBuffers()) {
        PageReader reader = pages.open(bytes, from, to, buffers);
        SlotTest slots = new SlotTest(reader, test);
        long next = from;
        for (PeekableIntIterator wanted = among.getIntIterator(); wanted.hasNext(); ) {
          int row = wanted.next();
          reader.cursor().skip(row - next);
          next = row + 1L;
          if (slots.nextPasses()) {
            passed.add(row);
          }
        }
      }
      return passed.get();
    }
  }

  /** Tests a reader's slots, and remembers the answers for the entries of a dictionary. */
  private final class SlotTest {
    private static final int REMEMBERED = 1024;

    private final PageReader reader;
    private final LeafCursor slots;
    private final ValueTest test;
    private final long[] entries = new long[REMEMBERED];
    private final boolean[] answers = new boolean[REMEMBERED];

    SlotTest(PageReader reader, ValueTest test) {
      this.reader = reader;
      this.slots = reader.cursor();
      this.test = test;
      Arrays.fill(entries, PageReader.NULL);
    }

    boolean nextPasses() {
      boolean isNull = slots.isNull();
      long value = slots.take();
      if (isNull) {
        return test.holds(null);
      } else if (!slots.page.type.hasSlices()) {
        return test.holds(number(value));
      } else if (!reader.isInDictionary()) {
        return passes(value);
      }
      int at = LeafValues.start(value) & (REMEMBERED - 1);
      if (entries[at] != value) {
        entries[at] = value;
        answers[at] = passes(value);
      }
      return answers[at];
    }

    private boolean passes(long slice) {
      return test.holds(
          column.ofBytes(
              ByteBuffer.wrap(
                  slots.page.bytes, LeafValues.start(slice), LeafValues.length(slice))));
    }
  }
}
