package dev.thaw.storage.record;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A reusable reference to a key or value inside a larger array. Length -1 is null. */
public final class BytesRef {
  byte[] bytes = new byte[0];
  int start;
  int length = -1;

  public BytesRef set(byte[] bytes, int start, int length) {
    // Storing a reference costs a GC barrier, and the array changes only once a page.
    if (this.bytes != bytes) {
      this.bytes = bytes;
    }
    this.start = start;
    this.length = length;
    return this;
  }

  BytesRef set(@Nullable ByteBuffer buffer) {
    if (buffer == null) {
      return set(bytes, 0, -1);
    }
    byte[] copy = new byte[buffer.remaining()];
    buffer.duplicate().get(copy);
    return set(copy, 0, copy.length);
  }

  public boolean isNull() {
    return length < 0;
  }

  /** Whether it starts with this letter, in either case. */
  public boolean startsWith(char letter) {
    return length > 0 && (bytes[start] | 0x20) == (letter | 0x20);
  }

  int framedSize() {
    return VarintWriter.size(length) + Math.max(length, 0);
  }
}
