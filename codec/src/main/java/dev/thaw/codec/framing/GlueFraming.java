package dev.thaw.codec.framing;

import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.value.BadRecordException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Reads a prefix of a 3, a byte that names the compression, and a schema version's UUID. */
final class GlueFraming {
  static final byte VERSION = 3;

  private static final byte PLAIN = 0;
  private static final byte ZLIB = 5;
  private static final int PREFIX_BYTES = 2 + 2 * Long.BYTES;
  private static final int MAX_INFLATED_BYTES = 32 << 20;

  private GlueFraming() {}

  static @Nullable FramedBody inPrefix(ByteBuffer bytes) {
    if (bytes.remaining() < PREFIX_BYTES || bytes.get() != VERSION) {
      return null;
    }
    byte compression = bytes.get();
    if (compression != PLAIN && compression != ZLIB) {
      return null;
    }
    SchemaId id = SchemaId.Kind.GLUE_VERSION.of(new UUID(bytes.getLong(), bytes.getLong()));
    return new FramedBody(id, FramedBody.Style.GLUE, compression == ZLIB ? inflate(bytes) : bytes);
  }

  /** Returns the prefix of these bytes as it would be without compression. */
  static ByteBuffer plainPrefix(ByteBuffer bytes) {
    return ByteBuffer.allocate(PREFIX_BYTES)
        .put(bytes.slice(bytes.position(), PREFIX_BYTES))
        .put(1, PLAIN)
        .flip();
  }

  private static ByteBuffer inflate(ByteBuffer bytes) {
    Inflater inflater = new Inflater();
    InputStream compressed =
        new ByteArrayInputStream(
            bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
    try (InputStream in = new InflaterInputStream(compressed, inflater)) {
      byte[] body = in.readNBytes(MAX_INFLATED_BYTES + 1);
      if (body.length > MAX_INFLATED_BYTES) {
        throw new BadRecordException(
            "more than %d MiB when decompressed".formatted(MAX_INFLATED_BYTES >> 20));
      } else if (!inflater.finished()) {
        // The stream ends without an error if it needs a preset dictionary.
        throw notZlib();
      }
      return ByteBuffer.wrap(body);
    } catch (IOException e) {
      throw notZlib();
    } finally {
      inflater.end();
    }
  }

  private static BadRecordException notZlib() {
    return new BadRecordException("not valid zlib");
  }
}
