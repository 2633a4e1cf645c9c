package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.failure.UnreadableColumnException;
import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.schema.MessageType;

/**
 * Gives a file to Parquet's library for the generic reader, with every codec, and checks checksums
 * as the pages pass. The library reads each column from its start, so nothing is read twice.
 */
public final class CheckedInputFile implements org.apache.parquet.io.InputFile {
  private static final int HEADER_BYTES = 256;

  private record StoredChunk(String name, long end) {}

  private final InputFile file;
  private final ParquetResources resources;
  private final MetadataChecksums checksums;
  private final ParquetMetadata metadata;

  /** Each column of each row group, by where it starts. */
  private final NavigableMap<Long, StoredChunk> columns = new TreeMap<>();

  private final Set<List<String>> encrypted = new HashSet<>();

  public CheckedInputFile(InputFile file, long recordedRows, ForeignIds foreignIds) {
    ParquetFooter footer =
        ParquetFooter.read(file, ParquetFooter.tail(file, 0)).requireRows(recordedRows);
    foreignIds.removeFrom(footer.metadata());
    this.file = file;
    this.resources = ParquetResources.of(file);
    this.checksums = footer.checksums();
    for (org.apache.parquet.format.RowGroup group : footer.metadata().getRow_groups()) {
      for (ColumnChunk chunk : group.getColumns()) {
        List<String> path = chunk.getMeta_data().getPath_in_schema();
        Extent extent = ColumnPages.extent(chunk.getMeta_data());
        if (group.getNum_rows() > 0) {
          columns.put(extent.start(), new StoredChunk(String.join(".", path), extent.end()));
        }
        if (chunk.isSetCrypto_metadata()) {
          encrypted.add(path);
        }
      }
    }
    try {
      this.metadata = new ParquetMetadataConverter().fromParquetMetadata(footer.metadata());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    long firstRow = 0;
    for (BlockMetaData group : metadata.getBlocks()) {
      group.setRowIndexOffset(firstRow);
      firstRow += group.getRowCount();
    }
  }

  public MessageType schema() {
    return metadata.getFileMetaData().getSchema();
  }

  /** Opens a reader of these columns' pages. The caller closes it. */
  public ParquetFileReader open(List<ColumnDescriptor> wanted) {
    for (ColumnDescriptor column : wanted) {
      if (encrypted.contains(List.of(column.getPath()))) {
        throw UnreadableColumnException.of(
            String.join(".", column.getPath()), new CorruptFileException(ParquetFooter.ENCRYPTED));
      }
    }
    org.apache.parquet.io.SeekableInputStream pages = newStream();
    ParquetReadOptions options =
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .withCodecFactory(new PageCodecs())
            .build();
    try {
      ParquetFileReader reader = ParquetFileReader.open(this, metadata, options, pages);
      reader.setRequestedSchema(wanted);
      return reader;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long getLength() {
    return file.getLength();
  }

  @Override
  public org.apache.parquet.io.SeekableInputStream newStream() {
    resources.requests.increment();
    PageStream pages = new PageStream(file.newStream());
    return new DelegatingSeekableInputStream(pages) {
      @Override
      public long getPos() {
        return pages.position;
      }

      @Override
      public void seek(long to) {
        pages.position = to;
      }
    };
  }

  @Override
  public String toString() {
    return file.location();
  }

  private final class PageStream extends InputStream {
    private final SeekableInputStream stored;

    /** Thrift reads a page's header byte by byte, which a file would pay a system call for. */
    private InputStream in;

    /** Where {@code in} stands, and where the library wants to read. */
    private long inPosition;

    private long position;

    /** The last page that was checked, with its header. */
    private byte[] page = new byte[0];

    private long pageStart;

    PageStream(SeekableInputStream stored) {
      this.stored = stored;
      this.in = new BufferedInputStream(stored, HEADER_BYTES);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] to, int start, int length) throws IOException {
      if (position < pageStart || position >= pageStart + page.length) {
        if (inPosition != position) {
          resources.requests.increment();
          stored.seek(position);
          in = new BufferedInputStream(stored, HEADER_BYTES);
        }
        Map.Entry<Long, StoredChunk> column = columns.floorEntry(position);
        if (column == null || position >= column.getValue().end) {
          // What lies between columns has no pages, so a read stops where the next one starts.
          long next = requireNonNullElse(columns.higherKey(position), Long.MAX_VALUE);
          int read = in.read(to, start, (int) Math.min(length, next - position));
          position += Math.max(read, 0);
          inPosition = position;
          resources.bytes.add(Math.max(read, 0));
          return read;
        }
        page = readPage(column.getValue());
        pageStart = position;
        inPosition = position + page.length;
        resources.bytes.add(page.length);
      }
      int count = (int) Math.min(length, pageStart + page.length - position);
      System.arraycopy(page, (int) (position - pageStart), to, start, count);
      position += count;
      return count;
    }

    private byte[] readPage(StoredChunk column) throws IOException {
      try {
        return PageChecksums.readPage(in, column.end - position, checksums);
      } catch (RuntimeException e) {
        throw UnreadableColumnException.of(column.name, e);
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
