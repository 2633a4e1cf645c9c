package dev.thaw.storage.table.parquet;

import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.apache.iceberg.io.IOUtil;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/** Checks pages. Otherwise corrupt bytes would reach consumers under a fresh, valid batch CRC. */
final class PageChecksums {
  private PageChecksums() {}

  static PageHeader readHeader(InputStream in) {
    try {
      return Util.readPageHeader(in);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read a page header", e);
    }
  }

  static void verify(PageHeader header, byte[] bytes, int start) {
    if (header.isSetCrc()) {
      int crc = MetadataChecksums.checksum(bytes, start, header.getCompressed_page_size());
      CorruptFileException.check(crc == header.getCrc(), "a page fails its checksum");
    }
  }

  /** Reads and checks one page of at most {@code limit} bytes. Returns it with its header. */
  static byte[] readPage(InputStream in, long limit, MetadataChecksums checksums)
      throws IOException {
    Recorder recorder = new Recorder(in);
    PageHeader header = readHeader(recorder);
    int start = recorder.seen.size();
    byte[] headerBytes = recorder.seen.toByteArray();
    checksums.check(headerBytes, 0, start, "a page header");
    int size = header.getCompressed_page_size();
    CorruptFileException.check(size >= 0 && size <= limit - start, "a page overruns its column");
    byte[] page = Arrays.copyOf(headerBytes, start + size);
    IOUtil.readFully(in, page, start, size);
    verify(header, page, start);
    return page;
  }

  /** Checks the pages in the next {@code length} bytes, holding one at a time. */
  static void verifyAll(InputStream in, long length, MetadataChecksums checksums)
      throws IOException {
    for (long left = length; left > 0; ) {
      left -= readPage(in, left, checksums).length;
    }
  }

  private static final class Recorder extends FilterInputStream {
    final ByteArrayOutputStream seen = new ByteArrayOutputStream();

    Recorder(InputStream in) {
      super(in);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] bytes, int start, int length) throws IOException {
      int read = in.read(bytes, start, length);
      seen.write(bytes, start, Math.max(read, 0));
      return read;
    }
  }
}
