package dev.thaw.storage.record;

/** Kafka's zigzag varints, written straight into arrays. */
final class VarintWriter {
  static final int MAX_BYTES = 10;

  private VarintWriter() {}

  static int size(long value) {
    long zigzag = (value << 1) ^ (value >> 63);
    return (70 - Long.numberOfLeadingZeros(zigzag | 1)) / 7;
  }

  /** Returns the position after the value. */
  static int write(byte[] to, int position, long value) {
    long zigzag = (value << 1) ^ (value >> 63);
    // Nearly all are this short, and a loop has a safepoint check in each iteration.
    if ((zigzag & ~0x7FL) == 0) {
      to[position] = (byte) zigzag;
      return position + 1;
    }
    if ((zigzag & ~0x3FFFL) == 0) {
      to[position] = (byte) (zigzag | 0x80);
      to[position + 1] = (byte) (zigzag >>> 7);
      return position + 2;
    }
    int at = position;
    while ((zigzag & ~0x7FL) != 0) {
      to[at++] = (byte) (zigzag | 0x80);
      zigzag >>>= 7;
    }
    to[at] = (byte) zigzag;
    return at + 1;
  }

  /** Writes a field's length and bytes. Returns the position after them. */
  static int writeField(byte[] to, int position, BytesRef field) {
    int at = write(to, position, field.length);
    if (field.length <= 0) {
      return at;
    }
    System.arraycopy(field.bytes, field.start, to, at, field.length);
    return at + field.length;
  }
}
