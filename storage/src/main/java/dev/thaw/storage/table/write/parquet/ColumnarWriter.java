package dev.thaw.storage.table.write.parquet;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.table.parquet.ChecksummedOutputFile;
import dev.thaw.storage.table.parquet.StoredChunk;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.ParquetUtil;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Writes batches of rows to one Parquet file. {@link #encode} only computes: it has a {@link
 * ColumnEncoder} for each column make pages, which stay in memory until their row group is written.
 * The file is created when its first row group is. For one thread at a time.
 */
public final class ColumnarWriter implements Closeable {
  private final FileOptions options;
  private final ChecksummedOutputFile output;
  private final FileBloomFilters filters;
  private final List<ValueStatistics> statistics;

  /** This is empty between row groups. */
  private final List<ColumnEncoder> columns = new ArrayList<>();

  private @Nullable ParquetFileWriter file;
  private long groupRows;
  private long heldBytes;
  private boolean isGroupFull;

  public ColumnarWriter(FileOptions options, OutputFile output) {
    this.options = options;
    this.output = new ChecksummedOutputFile(output);
    this.filters = new FileBloomFilters(options, this.output);
    this.statistics =
        IntStream.range(0, options.leaves.size())
            .mapToObj(i -> new ValueStatistics(options.leaves.get(i), filters.builder(i)))
            .toList();
  }

  /**
   * Does the part of {@link #encode} that depends on other files, and so on its order among them.
   */
  public void beginRowGroup() {
    for (int i = columns.size(); i < statistics.size(); i++) {
      columns.add(new ColumnEncoder(options, options.leaves.get(i), statistics.get(i)));
    }
  }

  /** Adds rows to the row group. It keeps nothing of {@code leaves}. */
  public void encode(LeafValues[] leaves, int rows) {
    beginRowGroup();
    groupRows += rows;
    try (PageCompressor compressor = PageCompressor.borrow()) {
      for (int i = 0; i < columns.size(); i++) {
        columns.get(i).add(leaves[i], rows, compressor);
      }
      measure();
      if (heldBytes >= options.rowGroupBytes) {
        // A wide table's unfinished pages alone reach the limit, and shrink to a fraction.
        columns.forEach(column -> column.endPage(compressor));
        measure();
        isGroupFull = heldBytes >= options.rowGroupBytes / 2;
      }
    }
  }

  public boolean isRowGroupFull() {
    return isGroupFull;
  }

  /** Writes the rows that are held, if there are any. */
  public void endRowGroup() {
    if (groupRows == 0) {
      return;
    }
    try (PageCompressor compressor = PageCompressor.borrow()) {
      output.reserve(Math.toIntExact(heldBytes));
      ParquetFileWriter out = file();
      out.startBlock(groupRows);
      for (ColumnEncoder column : columns) {
        column.endPage(compressor);
        column.writeTo(out, compressor);
        out.endColumn();
      }
      endBlock(out);
    } catch (IOException e) {
      throw failure(e);
    }
    columns.clear();
    groupRows = 0;
    heldBytes = 0;
    isGroupFull = false;
  }

  /**
   * Adds a row group of another file, which {@link FileOptions#canCopy} has accepted. {@code
   * values} decodes the chunk at a place in the list.
   */
  public void copyRowGroup(List<StoredChunk> chunks, long rows, IntFunction<LeafCursor> values) {
    endRowGroup();
    try {
      ParquetFileWriter out = file();
      out.startBlock(rows);
      for (int i = 0; i < chunks.size(); i++) {
        LeafOptions column = options.leaves.get(i);
        out.startColumn(column.descriptor, chunks.get(i).metadata().getNum_values(), options.codec);
        ChunkCopy.write(chunks.get(i), rows, column, statistics.get(i), out);
        out.endColumn();
      }
      filters.addCopied(values);
      endBlock(out);
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** Returns the memory that the unwritten row group uses. */
  public long heldBytes() {
    return heldBytes + filters.heldBytes();
  }

  /** Unfinished pages count at their size before compression. */
  public long length() {
    return output.length() + heldBytes;
  }

  /** Ends the file, and tells {@code entry} all that a manifest says about its contents. */
  public DataFiles.Builder finish(DataFiles.Builder entry) {
    endRowGroup();
    try {
      filters.writeRun();
      file().end(options.footerValues);
      output.finish(filters::noteIn);
      ParquetMetadata footer = file().getFooter();
      return entry
          .withPath(output.getPath())
          .withFormat(FileFormat.PARQUET)
          .withFileSizeInBytes(output.length())
          .withSplitOffsets(ParquetUtil.getSplitOffsets(footer))
          .withMetrics(
              ParquetUtil.footerMetrics(
                  footer,
                  statistics.stream().flatMap(column -> column.fileMetrics().stream()),
                  options.metrics));
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** Leaves an unfinished file without its footer. */
  @Override
  public void close() throws IOException {
    output.close();
  }

  private void endBlock(ParquetFileWriter out) throws IOException {
    out.endBlock();
    output.passRowGroups();
    filters.endRowGroup();
  }

  private void measure() {
    heldBytes = 0;
    for (ColumnEncoder column : columns) {
      heldBytes += column.openBytes() + column.closedBytes();
    }
  }

  private ParquetFileWriter file() throws IOException {
    if (file == null) {
      file =
          new ParquetFileWriter(
              output,
              options.type,
              ParquetFileWriter.Mode.CREATE,
              options.rowGroupBytes,
              /* maxPaddingSize= */ 0,
              ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH,
              ParquetProperties.DEFAULT_STATISTICS_TRUNCATE_LENGTH,
              /* pageWriteChecksumEnabled= */ true);
      file.start();
    }
    return file;
  }

  private UncheckedIOException failure(IOException cause) {
    return new UncheckedIOException("cannot write " + output.getPath(), cause);
  }
}
