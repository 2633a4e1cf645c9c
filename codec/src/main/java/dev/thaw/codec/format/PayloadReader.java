package dev.thaw.codec.format;

/** Decodes the keys or values of one writer schema. */
public interface PayloadReader {
  /**
   * Reads all that remains of the frame's body, and may move the body's position.
   *
   * @throws BadRecordException if the bytes are not of this schema
   */
  DecodedValue read(FramedBody frame);
}
