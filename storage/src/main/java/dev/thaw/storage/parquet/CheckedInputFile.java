package dev.thaw.storage.parquet;

import static java.util.Objects.requireNonNullElse;

import dev.thaw.storage.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.parquet.format.ColumnChunk;

/**
 * Checks page checksums for Iceberg's generic reader, which does not, as the pages pass. That
 * reader goes through each column that it needs from its start, so nothing is read twice but the
 * footer.
 */
public final class CheckedInputFile implements InputFile {
  private final InputFile file;
  private final Seal seal;

  /** Where each column of each row group starts, and where it ends. */
  private final NavigableMap<Long, Long> columns = new TreeMap<>();

  public CheckedInputFile(InputFile file, long recordedRows) {
    Footer footer = Footer.read(file, Footer.tail(file, 0)).requireRows(recordedRows);
    this.file = file;
    this.seal = footer.seal();
    for (org.apache.parquet.format.RowGroup group : footer.metadata().getRow_groups()) {
      for (ColumnChunk chunk : group.getColumns()) {
        Extent extent = StoredColumn.extent(chunk.getMeta_data());
        columns.merge(extent.start(), extent.end(), Math::max);
      }
    }
  }

  @Override
  public long getLength() {
    return file.getLength();
  }

  @Override
  public SeekableInputStream newStream() {
    DataReads.countRequest();
    return new PageStream(file.newStream());
  }

  @Override
  public String location() {
    return file.location();
  }

  @Override
  public boolean exists() {
    return file.exists();
  }

  private final class PageStream extends SeekableInputStream {
    private final SeekableInputStream in;
    private long position;

    /** The last page that was checked, with its header. */
    private byte[] page = new byte[0];

    private long pageStart;

    PageStream(SeekableInputStream in) {
      this.in = in;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long to) {
      position = to;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] to, int start, int length) throws IOException {
      if (position < pageStart || position >= pageStart + page.length) {
        if (in.getPos() != position) {
          DataReads.countRequest();
          in.seek(position);
        }
        Map.Entry<Long, Long> column = columns.floorEntry(position);
        if (column == null || position >= column.getValue()) {
          // It reads a small file whole, so a read must stop where the next column starts.
          long next = requireNonNullElse(columns.higherKey(position), Long.MAX_VALUE);
          int read = in.read(to, start, (int) Math.min(length, next - position));
          position += Math.max(read, 0);
          DataReads.countBytes(Math.max(read, 0));
          return read;
        }
        page = PageChecksums.readPage(in, column.getValue() - position, seal);
        pageStart = position;
        DataReads.countBytes(page.length);
      }
      int count = (int) Math.min(length, pageStart + page.length - position);
      System.arraycopy(page, (int) (position - pageStart), to, start, count);
      position += count;
      return count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
