package dev.thaw.storage.replay.changelog;

import dev.thaw.storage.table.digest.Digest;
import java.nio.ByteBuffer;

/**
 * What a changelog remembers of one key, so that it needs no snapshot of the source to know what it
 * has sent.
 *
 * @param rows how many rows of the source have the key
 * @param sent the digest of the row that the key's last record stands for
 * @param isUnencodable whether that record is a tombstone, because the row cannot be encoded
 */
record KeyNote(long rows, Digest sent, boolean isUnencodable) {
  static final KeyNote GONE = new KeyNote(0, new Digest(0, 0), false);

  /** The key has been sent, but it is not known with which row. */
  static final KeyNote UNKNOWN_ROW = new KeyNote(1, GONE.sent, false);

  private static final int BYTES = Long.BYTES + Digest.BYTES + 1;

  static KeyNote of(ByteBuffer stored) {
    ByteBuffer bytes = stored.slice();
    return new KeyNote(
        bytes.getLong(), new Digest(bytes.getLong(), bytes.getLong()), bytes.get() != 0);
  }

  static ByteBuffer keyOf(ByteBuffer stored) {
    return stored.slice(stored.position() + BYTES, stored.remaining() - BYTES);
  }

  KeyNote withRows(long count) {
    return new KeyNote(count, sent, isUnencodable);
  }

  /** The key is not in the column of keys, so that erasing its records there leaves its note. */
  ByteBuffer stored(ByteBuffer key) {
    return ByteBuffer.allocate(BYTES + key.remaining())
        .putLong(rows)
        .put(sent.bytes())
        .put((byte) (isUnencodable ? 1 : 0))
        .put(key.duplicate())
        .flip();
  }
}
