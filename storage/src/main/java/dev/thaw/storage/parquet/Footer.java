package dev.thaw.storage.parquet;

import dev.thaw.storage.parquet.ByteRanges.Extent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.iceberg.io.InputFile;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;

/** Finds and reads a file's footer. */
final class Footer {
  private static final int TRAILER_BYTES = 8;
  private static final int MAGIC = 0x31524150; // PAR1

  private Footer() {}

  /**
   * The end of the file: the trailer, and {@code extra} bytes before it that may save a request.
   */
  static ByteRanges tail(InputFile file, int extra) {
    long length = file.getLength();
    CorruptFileException.check(length > TRAILER_BYTES, "it is too short to be Parquet");
    return ByteRanges.read(
        file, List.of(new Extent(Math.max(0, length - TRAILER_BYTES - extra), length)));
  }

  static FileMetaData read(InputFile file, ByteRanges tail) {
    long end = file.getLength() - TRAILER_BYTES;
    ByteBuffer trailer =
        ByteBuffer.wrap(tail.source(new Extent(end, file.getLength())).readAllBytes())
            .order(ByteOrder.LITTLE_ENDIAN);
    int length = trailer.getInt();
    CorruptFileException.check(
        trailer.getInt() == MAGIC && length > 0, "it does not end in a Parquet footer");
    Extent extent = new Extent(end - length, end);
    try {
      return Util.readFileMetaData(tail.orRead(file, List.of(extent)).source(extent));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
