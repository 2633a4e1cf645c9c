package dev.thaw.storage.replay.cache;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * Reuses direct buffers of one size. Netty's pool gives memory back to the system as a replay moves
 * through it, and getting fresh memory costs more than filling it. A buffer is reused only for a
 * copy that overwrites all of it, so no topic's bytes show in another's.
 */
final class DirectBufferPool {
  static final int BYTES = 64 * 1024;

  private static final ByteBufAllocator POOL = PooledByteBufAllocator.DEFAULT;

  private final Deque<ByteBuf> spare = new ArrayDeque<>();
  private boolean closed;

  /** Copies {@code bytes}. {@code onFree} runs when the last holder releases the copy. */
  ByteBuf copyOf(ByteBuffer bytes, Runnable onFree) {
    List<ByteBuf> buffers = new ArrayList<>();
    try {
      while (bytes.hasRemaining()) {
        int size = Math.min(BYTES, bytes.remaining());
        ByteBuf buffer = size == BYTES ? take() : POOL.directBuffer(size, size);
        buffers.add(buffer);
        buffer.writeBytes(bytes.slice(bytes.position(), size));
        bytes.position(bytes.position() + size);
      }
    } catch (OutOfMemoryError e) {
      buffers.forEach(ByteBuf::release);
      throw e;
    }
    buffers.forEach(ByteBuf::retain);
    return new CompositeByteBuf(POOL, true, Integer.MAX_VALUE, buffers) {
      @Override
      protected void deallocate() {
        super.deallocate();
        takeBack(buffers);
        onFree.run();
      }
    };
  }

  /** Gives spare buffers back to Netty, until they take no more than {@code bytes}. */
  synchronized void shrinkTo(long bytes) {
    while (spareBytes() > Math.max(0, bytes)) {
      spare.removeLast().release();
    }
  }

  /** Frees the spare buffers now, and every other when its holder releases it. */
  synchronized void close() {
    closed = true;
    shrinkTo(0);
  }

  synchronized long spareBytes() {
    return (long) spare.size() * BYTES;
  }

  private ByteBuf take() {
    ByteBuf buffer;
    synchronized (this) {
      buffer = spare.pollFirst();
    }
    return buffer != null ? buffer.clear() : POOL.directBuffer(BYTES, BYTES);
  }

  private synchronized void takeBack(List<ByteBuf> buffers) {
    for (ByteBuf buffer : buffers) {
      // Whoever took a copy apart may still be reading its buffers.
      if (!closed && buffer.capacity() == BYTES && buffer.refCnt() == 1) {
        spare.addFirst(buffer);
      } else {
        buffer.release();
      }
    }
  }
}
