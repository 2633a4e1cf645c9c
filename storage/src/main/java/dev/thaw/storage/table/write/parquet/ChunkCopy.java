package dev.thaw.storage.table.write.parquet;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.batch.LeafType;
import dev.thaw.storage.table.parquet.StoredChunk;
import dev.thaw.storage.table.write.parquet.EncodedPage.Body;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.PageType;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.jspecify.annotations.Nullable;

/**
 * Moves a column chunk of one of Thaw's files to another, still compressed. It goes page by page,
 * because Parquet's own copy drops the size statistics, by which replay bounds its memory.
 */
final class ChunkCopy {
  private ChunkCopy() {}

  /** Whether the copy would have all that a newly encoded chunk has. */
  static boolean isPossible(StoredChunk chunk, FileOptions file, LeafOptions column) {
    OffsetIndex offsets = chunk.offsetIndex();
    ColumnIndex bounds = chunk.columnIndex();
    // A chunk has no column index if it holds a NaN, and the NaNs would have to be counted.
    boolean needsBounds = column.hasStatistics || column.isReal();
    return chunk.metadata().getCodec() == file.codec.getParquetCompressionCodec()
        && chunk.pages().stream()
            .noneMatch(page -> page.header().getType() == PageType.DATA_PAGE_V2)
        && offsets != null
        && (column.type != LeafType.BINARY || offsets.isSetUnencoded_byte_array_data_bytes())
        && (!needsBounds || (bounds != null && bounds.isSetNull_counts()))
        // The index cuts long bounds short, and a manifest must have those of a fixed type whole.
        && column.descriptor.getPrimitiveType().getTypeLength()
            <= ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH;
  }

  static void write(
      StoredChunk chunk,
      long rows,
      LeafOptions column,
      ValueStatistics statistics,
      ParquetFileWriter out)
      throws IOException {
    List<PageLocation> places = requireNonNull(chunk.offsetIndex()).getPage_locations();
    int next = 0;
    for (StoredChunk.Page page : chunk.pages()) {
      DictionaryPageHeader dictionary = page.header().getDictionary_page_header();
      if (dictionary != null) {
        body(page, dictionary.getEncoding().name())
            .writeAsDictionary(out, dictionary.getNum_values());
        continue;
      }
      int index = next++;
      DataPageHeader header = page.header().getData_page_header();
      long end = next < places.size() ? places.get(next).getFirst_row_index() : rows;
      new EncodedPage(
              body(page, header.getEncoding().name()),
              header.getNum_values(),
              end - places.get(index).getFirst_row_index(),
              column.hasStatistics ? bounds(chunk, index, column) : column.newStatistics(),
              sizes(chunk, index, column))
          .writeTo(out, column);
    }
    statistics.addCopied(chunk.metadata());
  }

  private static Body body(StoredChunk.Page page, String encoding) {
    return new Body(
        BytesInput.from(page.body().duplicate()),
        page.header().getUncompressed_page_size(),
        Encoding.valueOf(encoding));
  }

  private static Statistics<?> bounds(StoredChunk chunk, int page, LeafOptions column) {
    ColumnIndex index = requireNonNull(chunk.columnIndex());
    Statistics.Builder bounds =
        Statistics.getBuilderForReading(column.descriptor.getPrimitiveType())
            .withNumNulls(index.getNull_counts().get(page));
    if (!index.getNull_pages().get(page)) {
      bounds
          .withMin(ByteBuffers.toByteArray(index.getMin_values().get(page)))
          .withMax(ByteBuffers.toByteArray(index.getMax_values().get(page)));
    }
    return bounds.build();
  }

  /** A column without statistics has no histograms for its pages, and so the copy has none. */
  private static SizeStatistics sizes(StoredChunk chunk, int page, LeafOptions column) {
    OffsetIndex offsets = requireNonNull(chunk.offsetIndex());
    ColumnIndex index = requireNonNullElse(chunk.columnIndex(), new ColumnIndex());
    int pages = offsets.getPage_locationsSize();
    return new SizeStatistics(
        column.descriptor.getPrimitiveType(),
        column.type == LeafType.BINARY ? offsets.getUnencoded_byte_array_data_bytes().get(page) : 0,
        part(index.getRepetition_level_histograms(), page, pages),
        part(index.getDefinition_level_histograms(), page, pages));
  }

  private static List<Long> part(@Nullable List<Long> histograms, int page, int pages) {
    if (histograms == null) {
      return List.of();
    }
    int levels = histograms.size() / pages;
    return histograms.subList(page * levels, (page + 1) * levels);
  }
}
