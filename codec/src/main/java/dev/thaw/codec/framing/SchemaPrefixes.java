package dev.thaw.codec.framing;

import dev.thaw.codec.format.FramedBody;
import java.nio.ByteBuffer;

/** Makes the bytes that go before a body which replaces that of a frame. */
public final class SchemaPrefixes {
  private static final int SHORT_PREFIX_BYTES = 1 + Integer.BYTES;
  private static final int LONG_PREFIX_BYTES = 1 + Long.BYTES;

  private SchemaPrefixes() {}

  /** Whether the id of a frame that is yet to be read came from a header. */
  public static boolean isInHeaders(FramedBody frame) {
    return frame.style() == FramedBody.Style.CONFLUENT_HEADER
        || (frame.style() == FramedBody.Style.APICURIO && frame.body().position() == 0);
  }

  /**
   * Returns the frame's own prefix, without compression, and whatever names its Protobuf message.
   *
   * @param bytes the whole key or value
   * @param content the frame's body after that name
   */
  public static byte[] same(ByteBuffer bytes, FramedBody frame, ByteBuffer content) {
    int start = frame.body().position();
    ByteBuffer id =
        frame.style() == FramedBody.Style.GLUE
            ? GlueFraming.plainPrefix(bytes)
            : bytes.slice(bytes.position(), start);
    ByteBuffer name = content.slice(start, content.position() - start);
    return ByteBuffer.allocate(id.remaining() + name.remaining()).put(id).put(name).array();
  }

  /** Returns a prefix like the frame's, with one of Confluent's ids. It is empty if that was. */
  public static byte[] withId(FramedBody frame, int id) {
    return switch (frame.body().position()) {
      case 0 -> new byte[0];
      case LONG_PREFIX_BYTES -> ByteBuffer.allocate(LONG_PREFIX_BYTES).putLong(1, id).array();
      default -> confluent(id);
    };
  }

  static byte[] confluent(int id) {
    return ByteBuffer.allocate(SHORT_PREFIX_BYTES).putInt(1, id).array();
  }
}
