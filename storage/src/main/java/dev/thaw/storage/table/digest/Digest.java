package dev.thaw.storage.table.digest;

import java.nio.ByteBuffer;

/**
 * The first 128 bits of a SHA-256 hash. Equal digests count as equal inputs, so the hash must be
 * one whose collisions a producer cannot choose.
 */
public record Digest(long high, long low) {
  public static final int BYTES = 2 * Long.BYTES;

  /** Reads the next {@link #BYTES} of the buffer, without moving its position. */
  public static Digest of(ByteBuffer bytes) {
    int at = bytes.position();
    return new Digest(bytes.getLong(at), bytes.getLong(at + Long.BYTES));
  }

  public ByteBuffer bytes() {
    return ByteBuffer.allocate(BYTES).putLong(high).putLong(low).flip();
  }
}
