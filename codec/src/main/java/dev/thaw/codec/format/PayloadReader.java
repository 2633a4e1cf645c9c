package dev.thaw.codec.format;

import java.nio.ByteBuffer;

/** Decodes the keys or values of one writer schema. */
public interface PayloadReader {
  /**
   * Reads all that remains of a buffer that has an array, and may move its position.
   *
   * @throws BadRecordException if the bytes are not of this schema
   */
  DecodedValue read(ByteBuffer bytes);

  /** The same, for a format whose bytes depend on the serializer that framed them. */
  default DecodedValue read(FramedBody frame) {
    return read(frame.body());
  }
}
