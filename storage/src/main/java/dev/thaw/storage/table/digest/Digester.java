package dev.thaw.storage.table.digest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * Makes a {@link Digest} from a series of values, and then the next. Bytes and text go in after
 * their length, so two series cannot run together. For one thread.
 */
public final class Digester {
  private final MessageDigest sha256;
  private final ByteBuffer number = ByteBuffer.allocate(Long.BYTES);

  public Digester() {
    try {
      sha256 = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  public Digester add(long value) {
    sha256.update(number.putLong(0, value).array());
    return this;
  }

  public Digester add(String text) {
    return add(ByteBuffer.wrap(text.getBytes(UTF_8)));
  }

  /** Leaves the buffer's position as it is. */
  public Digester add(ByteBuffer bytes) {
    add(bytes.remaining());
    sha256.update(bytes.duplicate());
    return this;
  }

  public Digest finish() {
    return Digest.of(ByteBuffer.wrap(sha256.digest()));
  }
}
