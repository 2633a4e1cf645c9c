package dev.thaw.protocol;

import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ByteBufferAccessor;

/** Ends the decoding of a request with too many fields: each tiny item becomes several objects. */
final class FieldCountingReader extends ByteBufferAccessor {
  /** This is enough for a fetch of 100,000 partitions. */
  static final int MAX_FIELDS = 750_000;

  private int fields;

  FieldCountingReader(ByteBuffer bytes) {
    super(bytes);
  }

  @Override
  public short readShort() {
    count();
    return super.readShort();
  }

  @Override
  public int readInt() {
    count();
    return super.readInt();
  }

  @Override
  public long readLong() {
    count();
    return super.readLong();
  }

  @Override
  public int readUnsignedVarint() {
    count();
    return super.readUnsignedVarint();
  }

  private void count() {
    if (++fields > MAX_FIELDS) {
      throw new MalformedFrameException("a request has more than %d fields".formatted(MAX_FIELDS));
    }
  }
}
