package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageSizeAccumulator;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.protocol.Writable;
import org.apache.kafka.common.record.internal.BaseRecords;

/** Connects kafka-clients' generated messages to Netty's buffers. */
final class FrameBuffers {
  private FrameBuffers() {}

  static ByteBufferAccessor reader(ByteBuf frame) {
    return new ByteBufferAccessor(
        frame.nioBuffer(FrameDecoder.SIZE_BYTES, frame.writerIndex() - FrameDecoder.SIZE_BYTES));
  }

  static ByteBuf encode(Message header, short headerVersion, Message body, short version) {
    ObjectSerializationCache cache = new ObjectSerializationCache();
    MessageSizeAccumulator size = new MessageSizeAccumulator();
    header.addSize(size, cache, headerVersion);
    body.addSize(size, cache, version);

    int copiedSize = FrameDecoder.SIZE_BYTES + size.sizeExcludingZeroCopy();
    Writer writer = new Writer(ByteBufAllocator.DEFAULT.directBuffer(copiedSize));
    try {
      writer.writeInt(size.totalSize());
      header.write(writer, cache, headerVersion);
      body.write(writer, cache, version);
      return writer.frame();
    } finally {
      writer.copied.release();
    }
  }

  /** Copies everything but {@link BufferRecords}, and remembers where those belong. */
  private static final class Writer implements Writable {
    private record Insert(int position, ByteBuf batches) {}

    private final ByteBuf copied;
    private final List<Insert> inserts = new ArrayList<>();

    Writer(ByteBuf copied) {
      this.copied = copied;
    }

    ByteBuf frame() {
      if (inserts.isEmpty()) {
        return copied.retain();
      }
      CompositeByteBuf frame = copied.alloc().compositeDirectBuffer(Integer.MAX_VALUE);
      int position = 0;
      for (Insert insert : inserts) {
        frame.addComponent(true, copied.retainedSlice(position, insert.position - position));
        frame.addComponent(true, insert.batches.retainedSlice());
        position = insert.position;
      }
      return frame.addComponent(
          true, copied.retainedSlice(position, copied.writerIndex() - position));
    }

    @Override
    public void writeRecords(BaseRecords records) {
      if (records instanceof BufferRecords buffer) {
        inserts.add(new Insert(copied.writerIndex(), buffer.batches()));
      } else {
        Writable.super.writeRecords(records);
      }
    }

    @Override
    public void writeByte(byte value) {
      copied.writeByte(value);
    }

    @Override
    public void writeShort(short value) {
      copied.writeShort(value);
    }

    @Override
    public void writeInt(int value) {
      copied.writeInt(value);
    }

    @Override
    public void writeLong(long value) {
      copied.writeLong(value);
    }

    @Override
    public void writeDouble(double value) {
      copied.writeDouble(value);
    }

    @Override
    public void writeByteArray(byte[] bytes) {
      copied.writeBytes(bytes);
    }

    @Override
    public void writeByteBuffer(ByteBuffer bytes) {
      copied.writeBytes(bytes.duplicate());
    }

    @Override
    public void writeUnsignedVarint(int value) {
      writeUnsigned(Integer.toUnsignedLong(value));
    }

    @Override
    public void writeVarint(int value) {
      writeVarlong(value);
    }

    @Override
    public void writeVarlong(long value) {
      writeUnsigned((value << 1) ^ (value >> 63));
    }

    private void writeUnsigned(long value) {
      long rest = value;
      for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
        copied.writeByte((int) rest | 0x80);
      }
      copied.writeByte((int) rest);
    }
  }
}
