package dev.thaw.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import org.apache.kafka.common.Uuid;

/** Steps through a frame in place, for the two hot messages that are not worth decoding. */
final class FrameCursor {
  private final ByteBuf frame;
  private final boolean flexible;
  private int position;

  FrameCursor(ByteBuf frame, int position, boolean flexible) {
    this.frame = frame;
    this.position = position;
    this.flexible = flexible;
  }

  void skip(long bytes) {
    if (bytes < 0 || bytes > frame.writerIndex() - position) {
      throw new MalformedFrameException("a field overruns its frame");
    }
    position += (int) bytes;
  }

  short readShort() {
    skip(Short.BYTES);
    return frame.getShort(position - Short.BYTES);
  }

  int readInt() {
    skip(Integer.BYTES);
    return frame.getInt(position - Integer.BYTES);
  }

  /** Reads the length of an array or of records. Null counts as empty. */
  int readLength() {
    return Math.max(0, flexible ? readVarint() - 1 : readInt());
  }

  void skipString() {
    skip(flexible ? readLength() : Math.max(0, readShort()));
  }

  String readString() {
    int length = flexible ? readLength() : Math.max(0, readShort());
    skip(length);
    return frame.toString(position - length, length, UTF_8);
  }

  Uuid readUuid() {
    skip(2L * Long.BYTES);
    return new Uuid(frame.getLong(position - 2 * Long.BYTES), frame.getLong(position - Long.BYTES));
  }

  /** Returns how many tagged fields there were. */
  int skipTags() {
    int count = flexible ? readVarint() : 0;
    for (int i = 0; i < count; i++) {
      readVarint();
      skip(readVarint());
    }
    return count;
  }

  private int readVarint() {
    int value = 0;
    for (int shift = 0; shift < Integer.SIZE; shift += 7) {
      skip(1);
      byte next = frame.getByte(position - 1);
      value |= (next & 0x7F) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new MalformedFrameException("a varint is too long");
  }
}
