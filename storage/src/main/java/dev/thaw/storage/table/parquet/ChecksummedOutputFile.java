package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.table.parquet.ByteRanges.Source;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.iceberg.io.OutputFile;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts {@link MetadataChecksums} before the footer of the Parquet file that is written to it. Other
 * readers find everything by its offset or from the end, and never look there.
 */
public final class ChecksummedOutputFile implements org.apache.parquet.io.OutputFile, Closeable {
  private static final int MAGIC_BYTES = 4;

  private final OutputFile file;
  private final Set<Integer> checksums = new TreeSet<>();
  private Held held = new Held();
  private @Nullable OutputStream out;
  private long passed;

  public ChecksummedOutputFile(OutputFile file) {
    this.file = file;
  }

  /**
   * Makes room for a row group, which would otherwise take up to three times its size as it grows.
   */
  public void reserve(int bytes) {
    held.reserve(bytes);
  }

  /** Passes on what has been written. Call it between rows, when only whole row groups are held. */
  public void passRowGroups() {
    if (held.size() > 0) {
      notePages(held.size());
      try {
        pass(held.bytes(), 0, held.size());
      } catch (IOException e) {
        throw new UncheckedIOException("cannot write " + getPath(), e);
      }
      held = new Held();
    }
  }

  /** Adds a part that Parquet's library does not know of, and returns its offset. */
  public long writeBetweenRowGroups(byte[] part) throws IOException {
    passRowGroups();
    long offset = passed;
    checksums.add(MetadataChecksums.checksum(part, 0, part.length));
    pass(part, 0, part.length);
    return offset;
  }

  /** Returns the length so far. After {@link #finish}, it includes the checksums. */
  public long length() {
    return passed + held.size();
  }

  @Override
  public PositionOutputStream create(long blockSize) {
    out = file.create();
    return new Stream();
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSize) {
    out = file.createOrOverwrite();
    return new Stream();
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }

  @Override
  public String getPath() {
    return file.location();
  }

  /** Closes the file as it is. */
  @Override
  public void close() throws IOException {
    try (OutputStream closing = out) {
      out = null;
    }
  }

  /**
   * Ends and closes the file, once Parquet has written the page indexes and the footer. {@code
   * edit} may add to the footer.
   */
  public void finish(Consumer<FileMetaData> edit) throws IOException {
    byte[] bytes = held.bytes();
    int footerEnd = held.size() - ParquetFooter.TRAILER_BYTES;
    int footerLength = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(footerEnd);
    int footerStart = footerEnd - footerLength;
    FileMetaData metadata = Util.readFileMetaData(new Source(bytes, footerStart, footerLength));
    edit.accept(metadata);
    List<ColumnChunk> chunks =
        metadata.getRow_groups().stream().flatMap(group -> group.getColumns().stream()).toList();
    long pagesEnd = MAGIC_BYTES;
    for (ColumnChunk chunk : chunks) {
      pagesEnd = Math.max(pagesEnd, ColumnPages.extent(chunk.getMeta_data()).end());
      if (chunk.isSetOffset_index_offset()) {
        note(chunk.getOffset_index_offset() - passed, chunk.getOffset_index_length());
      }
      if (chunk.isSetColumn_index_offset()) {
        note(chunk.getColumn_index_offset() - passed, chunk.getColumn_index_length());
      }
    }
    notePages(Math.toIntExact(pagesEnd - passed));
    pass(bytes, 0, footerStart);
    held = new Held();
    passFooter(metadata);
    close();
  }

  private void passFooter(FileMetaData metadata) throws IOException {
    Held footer = new Held();
    Util.writeFileMetaData(metadata, footer);
    checksums.add(MetadataChecksums.checksum(footer.bytes(), 0, footer.size()));
    BytesUtils.writeIntLittleEndian(footer, footer.size());
    footer.write(ParquetFileWriter.MAGIC);
    byte[] list = MetadataChecksums.write(checksums);
    pass(list, 0, list.length);
    pass(footer.bytes(), 0, footer.size());
  }

  private void notePages(int end) {
    int first = passed == 0 ? MAGIC_BYTES : 0;
    Source pages = new Source(held.bytes(), first, end - first);
    while (pages.available() > 0) {
      int start = pages.position();
      PageHeader header = PageChecksums.readHeader(pages);
      note(start, pages.position() - start);
      pages.take(header.getCompressed_page_size());
    }
  }

  private void note(long start, int length) {
    checksums.add(MetadataChecksums.checksum(held.bytes(), Math.toIntExact(start), length));
  }

  private void pass(byte[] bytes, int start, int length) throws IOException {
    requireNonNull(out).write(bytes, start, length);
    passed += length;
  }

  private static final class Held extends ByteArrayOutputStream {
    byte[] bytes() {
      return buf;
    }

    void reserve(int more) {
      buf = Arrays.copyOf(buf, Math.addExact(count, more));
    }
  }

  private final class Stream extends PositionOutputStream {
    @Override
    public long getPos() {
      return length();
    }

    @Override
    public void write(int b) {
      held.write(b);
    }

    @Override
    public void write(byte[] bytes, int start, int count) {
      held.write(bytes, start, count);
    }
  }
}
