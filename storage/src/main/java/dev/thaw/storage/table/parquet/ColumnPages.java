package dev.thaw.storage.table.parquet;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.Statistics;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/**
 * One column of one row group: where its pages lie, and which rows they hold. Without a page index
 * the whole column counts as one page.
 */
final class ColumnPages {
  private static final Set<Encoding> ENCODINGS =
      EnumSet.of(
          Encoding.PLAIN,
          Encoding.PLAIN_DICTIONARY,
          Encoding.RLE_DICTIONARY,
          Encoding.RLE,
          Encoding.BIT_PACKED,
          Encoding.DELTA_BINARY_PACKED,
          Encoding.DELTA_LENGTH_BYTE_ARRAY,
          Encoding.DELTA_BYTE_ARRAY,
          Encoding.BYTE_STREAM_SPLIT);

  final LeafColumn leaf;
  final Extent extent;
  final boolean decodable;
  final long decodedBytes;

  /** Whether a dictionary stands for slices whose total length the file does not give. */
  final boolean hidesSizes;

  /** In a list's column, an empty list counts as a null. */
  final boolean allNull;

  final boolean noNulls;

  /** The number that every row has, if the statistics show one. */
  final OptionalLong constant;

  /** Without statistics, a null counts as a value. */
  final float valuesPerRow;

  final @Nullable Extent pageIndex;
  final MetadataChecksums checksums;
  private final long uncompressedBytes;
  private final CompressionCodec codec;

  /** Each has one more entry than there are pages. */
  private long[] pageStarts;

  private long[] firstRows;
  private long[] bytesBefore;

  ColumnPages(LeafColumn leaf, ColumnChunk chunk, long rows, MetadataChecksums checksums) {
    ColumnMetaData metadata = chunk.getMeta_data();
    this.leaf = leaf;
    this.checksums = checksums;
    this.codec = metadata.getCodec();
    this.extent = extent(metadata);
    this.uncompressedBytes = metadata.getTotal_uncompressed_size();
    this.pageIndex =
        chunk.isSetOffset_index_offset()
            ? Extent.of(chunk.getOffset_index_offset(), chunk.getOffset_index_length())
            : null;
    ColumnBounds bounds = leaf.width() == 0 ? ColumnBounds.UNKNOWN : bounds(leaf, metadata);
    // The decoders give signed numbers, which are right for unsigned ones up to half their range.
    this.decodable =
        leaf.isSupported()
            && ENCODINGS.containsAll(metadata.getEncodings())
            && (leaf.meaning() != LeafColumn.Meaning.UNSIGNED || bounds.min() >= 0);
    // A dictionary makes the stored size a poor guess of the decoded one.
    this.decodedBytes =
        Math.max(
            uncompressedBytes,
            metadata.isSetSize_statistics()
                ? metadata.getSize_statistics().getUnencoded_byte_array_data_bytes()
                : 0);
    this.hidesSizes =
        leaf.width() == 0
            && !metadata.isSetSize_statistics()
            && (metadata.getEncodings().contains(Encoding.PLAIN_DICTIONARY)
                || metadata.getEncodings().contains(Encoding.RLE_DICTIONARY));
    Statistics statistics = metadata.getStatistics();
    long nulls =
        statistics != null && statistics.isSetNull_count() ? statistics.getNull_count() : -1;
    this.allNull = nulls == metadata.getNum_values();
    this.noNulls = nulls == 0;
    this.valuesPerRow = (float) (metadata.getNum_values() - Math.max(0, nulls)) / rows;
    this.constant =
        nulls == 0 && bounds.isSingle() ? OptionalLong.of(bounds.min()) : OptionalLong.empty();
    this.pageStarts = new long[] {extent.start(), extent.end()};
    this.firstRows = new long[] {0, rows};
    this.bytesBefore = new long[] {0, decodedBytes};
  }

  static Extent extent(ColumnMetaData metadata) {
    long dictionary = metadata.getDictionary_page_offset();
    long data = metadata.getData_page_offset();
    long start = dictionary > 0 && dictionary < data ? dictionary : data;
    return new Extent(start, start + metadata.getTotal_compressed_size());
  }

  /** Returns the part of the file that selects a row group for the generic reader. */
  static Range split(List<ColumnChunk> group) {
    long start = extent(group.get(0).getMeta_data()).start();
    return new Range(
        start,
        start
            + group.stream()
                .mapToLong(chunk -> chunk.getMeta_data().getTotal_compressed_size())
                .sum());
  }

  static ColumnBounds bounds(ColumnMetaData metadata) {
    Statistics statistics = metadata.getStatistics();
    return statistics == null
        ? ColumnBounds.UNKNOWN
        : ColumnBounds.of(statistics.min_value, statistics.max_value);
  }

  /** An unsigned number in the upper half of its range reads as a negative one. */
  static ColumnBounds bounds(LeafColumn leaf, ColumnMetaData metadata) {
    ColumnBounds bounds = bounds(metadata);
    return leaf.meaning() == LeafColumn.Meaning.UNSIGNED && bounds.min() < 0
        ? ColumnBounds.UNKNOWN
        : bounds;
  }

  /** {@code indexes} must hold the page index, if the column has one. */
  void readPageIndex(ByteRanges indexes) {
    if (pageIndex != null) {
      try {
        usePageIndex(
            Util.readOffsetIndex(checksums.checked(indexes.source(pageIndex), "a page index")));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  void usePageIndex(OffsetIndex index) {
    long rows = firstRows[firstRows.length - 1];
    int pages = index.getPage_locationsSize();
    pageStarts = new long[pages + 1];
    firstRows = new long[pages + 1];
    bytesBefore = new long[pages + 1];
    for (int i = 0; i < pages; i++) {
      PageLocation page = index.getPage_locations().get(i);
      pageStarts[i] = page.getOffset();
      firstRows[i] = page.getFirst_row_index();
      long bytes =
          index.getUnencoded_byte_array_data_bytesSize() == pages
              ? index.getUnencoded_byte_array_data_bytes().get(i)
              : (long)
                  ((double) decodedBytes
                      * page.getCompressed_page_size()
                      / (extent.end() - extent.start()));
      bytesBefore[i + 1] = bytesBefore[i] + bytes;
    }
    pageStarts[pages] = extent.end();
    firstRows[pages] = rows;
    CorruptFileException.check(
        pages > 0 && firstRows[0] == 0, "a page index does not start at the first row");
  }

  /** Counts a page index that is yet to be read too. It stores a page in about twelve bytes. */
  long heapBytes() {
    return 320
        + Math.max(3L * Long.BYTES * pages(), pageIndex == null ? 0 : 2L * pageIndex.length());
  }

  /** Estimates the memory that it takes to decode the page with that row. */
  long workingBytes(long row) {
    int page = pageOf(row);
    // Decoding a dictionary about doubles it.
    long stored = 2 * (pageStarts[0] - extent.start()) + pageStarts[page + 1] - pageStarts[page];
    return PageReader.HEAP_BYTES
        + (long) ((double) uncompressedBytes * stored / (extent.end() - extent.start()));
  }

  int pages() {
    return firstRows.length - 1;
  }

  long firstRow(int page) {
    return firstRows[page];
  }

  int pageOf(long row) {
    int found = Arrays.binarySearch(firstRows, 0, pages(), row);
    return found >= 0 ? found : -found - 2;
  }

  /** Estimates the decoded size of the rows before {@code row}. */
  long bytesBefore(long row) {
    int page = pageOf(row);
    double fraction = (double) (row - firstRows[page]) / (firstRows[page + 1] - firstRows[page]);
    return bytesBefore[page] + (long) (fraction * (bytesBefore[page + 1] - bytesBefore[page]));
  }

  /** Locates the dictionary, which may be empty, and the pages of the rows in [from, to). */
  List<Extent> extents(long from, long to) {
    return List.of(
        new Extent(extent.start(), pageStarts[0]),
        new Extent(pageStarts[pageOf(from)], pageStarts[pageOf(to - 1) + 1]));
  }

  /** Returns a reader at row {@code from}, over bytes that were read for {@link #extents}. */
  PageReader open(ByteRanges bytes, long from, long to, DecodeBuffers buffers) {
    List<ByteRanges.Source> sources = extents(from, to).stream().map(bytes::source).toList();
    PageReader reader = new PageReader(leaf, storedPages(sources, buffers), buffers.nextPage());
    reader.startAt(from - firstRows[pageOf(from)]);
    return reader;
  }

  StoredPages storedPages(List<ByteRanges.Source> sources, DecodeBuffers buffers) {
    return new StoredPages(codec, sources, checksums, buffers.decompressor);
  }
}
