package dev.thaw.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.function.Consumer;

/**
 * Cuts one connection's bytes into frames, on its event loop, without copying them. Each frame is a
 * retained slice that the next handler must release. Memory grows with the bytes that arrive, never
 * with the size that a frame claims.
 */
public final class FrameDecoder extends ByteToMessageDecoder {
  static final int SIZE_BYTES = 4;
  private static final int TLS_HANDSHAKE = 0x1603;

  private final int maxSize;
  private final Consumer<ByteBuf> earlyCheck;

  /** {@code earlyCheck} sees the unread bytes, perhaps only a frame's start, and may throw. */
  public FrameDecoder(int maxSize, Consumer<ByteBuf> earlyCheck) {
    this.maxSize = maxSize;
    this.earlyCheck = earlyCheck;
    setCumulator(COMPOSITE_CUMULATOR);
  }

  @Override
  protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
    if (in.readableBytes() < SIZE_BYTES) {
      return;
    }
    int size = in.getInt(in.readerIndex());
    try {
      if (size >>> 16 == TLS_HANDSHAKE && size > maxSize) {
        throw new MalformedFrameException("it seems to use TLS, and Thaw is not set to");
      }
      if (size < 0 || size > maxSize) {
        throw new MalformedFrameException(
            "a frame claims %d bytes, and the limit is %d"
                .formatted(Integer.toUnsignedLong(size), maxSize));
      }
      earlyCheck.accept(in);
    } catch (RuntimeException e) {
      in.skipBytes(in.readableBytes());
      throw e;
    }
    if (in.readableBytes() - SIZE_BYTES >= size) {
      out.add(in.readRetainedSlice(SIZE_BYTES + size));
    }
  }
}
