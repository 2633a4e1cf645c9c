package dev.thaw.storage.table.parquet;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;

/** A file's footer, checked against its metadata checksums. */
record ParquetFooter(FileMetaData metadata, MetadataChecksums checksums) {
  static final int TRAILER_BYTES = 8;
  static final String ENCRYPTED = "it is encrypted, which Thaw cannot read";
  private static final int MAGIC = 0x31524150; // PAR1
  private static final int ENCRYPTED_MAGIC = 0x45524150; // PARE

  /** Reads the trailer, and {@code extra} bytes before it that may save a request. */
  static ByteRanges tail(InputFile file, int extra) {
    long length = file.getLength();
    CorruptFileException.check(length > TRAILER_BYTES, "it is too short to be Parquet");
    return ByteRanges.read(
        file, List.of(new Extent(Math.max(0, length - TRAILER_BYTES - extra), length)));
  }

  static ParquetFooter read(InputFile file, ByteRanges tail) {
    long end = file.getLength() - TRAILER_BYTES;
    ByteBuffer trailer =
        ByteBuffer.wrap(tail.source(new Extent(end, file.getLength())).readAllBytes())
            .order(ByteOrder.LITTLE_ENDIAN);
    int length = trailer.getInt();
    int magic = trailer.getInt();
    CorruptFileException.check(magic != ENCRYPTED_MAGIC, ENCRYPTED);
    CorruptFileException.check(
        magic == MAGIC && length > 0 && length < end, "it does not end in a Parquet footer");
    Extent extent = new Extent(end - length, end);
    // Most lists of checksums are far smaller than their footer, and need no request of their own.
    long start = Math.max(0, extent.start() - MetadataChecksums.TRAILER_BYTES - length / 2);
    ByteRanges bytes = tail.orRead(file, List.of(new Extent(start, end)));
    MetadataChecksums checksums = MetadataChecksums.read(file, bytes, extent.start());
    try {
      FileMetaData metadata =
          Util.readFileMetaData(checksums.checked(bytes.source(extent), "its footer"));
      // A logical type that is newer than the library comes out empty, and the library trips on it.
      metadata.getSchema().stream()
          .filter(field -> field.isSetLogicalType() && !field.getLogicalType().isSet())
          .forEach(SchemaElement::unsetLogicalType);
      return new ParquetFooter(metadata, checksums);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Without checksums, only this shows that a row group has not shrunk or vanished. */
  ParquetFooter requireRows(long recorded) {
    long rows = metadata.getRow_groups().stream().mapToLong(group -> group.getNum_rows()).sum();
    if (rows != recorded) {
      throw new CorruptFileException(
          "it has %d rows, but the table says %d".formatted(rows, recorded));
    }
    return this;
  }
}
