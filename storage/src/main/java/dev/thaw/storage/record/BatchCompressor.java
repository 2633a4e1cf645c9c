package dev.thaw.storage.record;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;

/** Compresses the records of finished batches. It reuses its output, and is for one thread. */
final class BatchCompressor {
  /** The fastest ordinary level: a replay compresses far more in a second than any producer. */
  private static final int LEVEL = 1;

  private final ByteBufferOutputStream out = new ByteBufferOutputStream(64 * 1024);

  /** The result is valid until the next call. */
  ByteBuffer compress(ByteBuffer batches, BatchCodec codec) {
    CompressionType type = CompressionType.forName(codec.toString());
    if (codec != BatchCodec.ZSTD) {
      return compress(batches, type, records -> writeStream(type, records));
    }
    try (ZstdCompressCtx zstd = new ZstdCompressCtx().setLevel(LEVEL)) {
      return compress(batches, type, records -> writeFrame(zstd, records));
    }
  }

  private ByteBuffer compress(
      ByteBuffer batches, CompressionType type, Consumer<ByteBuffer> writeRecords) {
    out.buffer().clear();
    int next = 0;
    while (next < batches.limit()) {
      int size = BatchFormat.LEADER_EPOCH + batches.getInt(next + BatchFormat.LENGTH);
      int start = out.position();
      out.write(batches.slice(next, BatchFormat.HEADER_SIZE));
      writeRecords.accept(
          batches.slice(next + BatchFormat.HEADER_SIZE, size - BatchFormat.HEADER_SIZE));
      BatchFormat.markCompressed(out.buffer().slice(start, out.position() - start), type.id);
      next += size;
    }
    return out.buffer().slice(0, out.position());
  }

  int capacity() {
    return out.buffer().capacity();
  }

  /** Kafka's own stream leaves the content size out, and librdkafka then guesses and retries. */
  private void writeFrame(ZstdCompressCtx zstd, ByteBuffer plain) {
    int bound = Math.toIntExact(Zstd.compressBound(plain.remaining()));
    out.ensureRemaining(bound);
    int at = out.position();
    ByteBuffer to = out.buffer();
    out.position(
        at
            + zstd.compressByteArray(
                to.array(),
                to.arrayOffset() + at,
                bound,
                plain.array(),
                plain.arrayOffset(),
                plain.remaining()));
  }

  private void writeStream(CompressionType type, ByteBuffer plain) {
    Compression codec =
        type == CompressionType.GZIP
            ? Compression.gzip().level(LEVEL).build()
            : Compression.of(type).build();
    try (OutputStream stream = codec.wrapForOutput(out, RecordBatch.MAGIC_VALUE_V2)) {
      stream.write(plain.array(), plain.arrayOffset(), plain.remaining());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
