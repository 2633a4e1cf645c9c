package dev.thaw.storage.table.parquet;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * Gives Parquet's library the tuned reader's {@link PageDecompressor}. The library's own codecs
 * lack Brotli, LZO and bare LZ4. An instance serves one file and one thread.
 */
final class PageCodecs implements CompressionCodecFactory {
  private final PageDecompressor decompressor = new PageDecompressor();

  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    return new BytesInputDecompressor() {
      @Override
      public BytesInput decompress(BytesInput page, int size) throws IOException {
        // A page of nothing but nulls may have no body, which no codec takes as valid.
        if (codec == CompressionCodecName.UNCOMPRESSED || size == 0) {
          return size == 0 ? BytesInput.empty() : page;
        }
        ByteBuffer stored = page.toInputStream().slice(Math.toIntExact(page.size()));
        byte[] plain = new byte[size];
        decompressor.decompress(
            codec.getParquetCompressionCodec(),
            stored.array(),
            stored.arrayOffset() + stored.position(),
            stored.remaining(),
            plain,
            0,
            size);
        return BytesInput.from(ByteBuffer.wrap(plain));
      }

      @Override
      public void decompress(ByteBuffer page, int length, ByteBuffer to, int size) {
        throw new UnsupportedOperationException("pages are read on the heap");
      }

      @Override
      public void release() {}
    };
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    throw new UnsupportedOperationException("these codecs only read");
  }

  @Override
  public void release() {
    decompressor.close();
  }
}
