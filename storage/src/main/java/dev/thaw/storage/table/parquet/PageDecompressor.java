package dev.thaw.storage.table.parquet;

import com.github.luben.zstd.ZstdDecompressCtx;
import io.airlift.compress.Decompressor;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lzo.LzoDecompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.format.CompressionCodec;
import org.brotli.dec.BrotliInputStream;

/** Decompresses pages of every Parquet codec, from array to array. Not thread-safe. */
final class PageDecompressor implements AutoCloseable {
  private final ZstdDecompressCtx zstd = new ZstdDecompressCtx();

  void decompress(
      CompressionCodec codec,
      byte[] from,
      int start,
      int length,
      byte[] to,
      int position,
      int size) {
    int written;
    try {
      written =
          switch (codec) {
            case ZSTD -> zstd.decompressByteArray(to, position, size, from, start, length);
            case SNAPPY ->
                new SnappyDecompressor().decompress(from, start, length, to, position, size);
            case LZ4_RAW ->
                new Lz4Decompressor().decompress(from, start, length, to, position, size);
            case LZ4, LZO ->
                framedOrBare(
                    codec == CompressionCodec.LZ4 ? new Lz4Decompressor() : new LzoDecompressor(),
                    ByteBuffer.wrap(from, start, length),
                    ByteBuffer.wrap(to, position, size));
            case GZIP, BROTLI -> {
              InputStream stored = new ByteArrayInputStream(from, start, length);
              try (InputStream in =
                  codec == CompressionCodec.GZIP
                      ? new GZIPInputStream(stored, 16 * 1024)
                      : new BrotliInputStream(stored)) {
                int read = in.readNBytes(to, position, size);
                // Only reading on to the end checks gzip's own checksum.
                yield in.read() < 0 ? read : read + 1;
              }
            }
            case UNCOMPRESSED -> {
              System.arraycopy(from, start, to, position, Math.min(length, size));
              yield length;
            }
          };
    } catch (IOException | RuntimeException e) {
      throw new CorruptFileException("a page is not valid " + codec, e);
    }
    CorruptFileException.check(written == size, "a page has another size than its header says");
  }

  /**
   * Java's writers put LZ4 and LZO in Hadoop's frames, and others wrote one bare block under the
   * same name. Nothing in a file says which, so a page is bare unless all its frames add up.
   */
  private static int framedOrBare(Decompressor codec, ByteBuffer stored, ByteBuffer page) {
    return unframes(codec, stored.duplicate(), page.duplicate())
        ? page.remaining()
        : block(codec, stored, stored.remaining(), page);
  }

  /** A frame is its plain size, and then blocks that each begin with their stored size. */
  private static boolean unframes(Decompressor codec, ByteBuffer stored, ByteBuffer page) {
    try {
      while (stored.hasRemaining()) {
        int left = stored.getInt();
        if (left < 0 || left > page.remaining()) {
          return false;
        }
        while (left > 0) {
          int length = stored.getInt();
          if (length <= 0 || length > stored.remaining()) {
            return false;
          }
          left -= block(codec, stored, length, page);
        }
      }
      return !page.hasRemaining();
    } catch (BufferUnderflowException | MalformedInputException e) {
      return false;
    }
  }

  /** Moves both buffers on, and returns how much it wrote. */
  private static int block(Decompressor codec, ByteBuffer stored, int length, ByteBuffer page) {
    int written =
        codec.decompress(
            stored.array(),
            stored.arrayOffset() + stored.position(),
            length,
            page.array(),
            page.arrayOffset() + page.position(),
            page.remaining());
    stored.position(stored.position() + length);
    page.position(page.position() + written);
    return written;
  }

  @Override
  public void close() {
    zstd.close();
  }
}
