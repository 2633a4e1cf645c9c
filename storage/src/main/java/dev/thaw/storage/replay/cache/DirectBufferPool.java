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
 * Direct memory in pieces of one size, which are used again. Netty's pool gives memory back to the
 * system as a replay moves through it, and to get fresh memory costs more than to fill it.
 */
final class DirectBufferPool {
  static final int BYTES = 64 * 1024;

  private static final ByteBufAllocator POOL = PooledByteBufAllocator.DEFAULT;

  private final Deque<ByteBuf> spare = new ArrayDeque<>();
  private boolean closed;

  /** A copy of {@code bytes}. {@code onFree} runs when its reference count drops to zero. */
  ByteBuf copyOf(ByteBuffer bytes, Runnable onFree) {
    List<ByteBuf> pieces = new ArrayList<>();
    try {
      while (bytes.hasRemaining()) {
        int size = Math.min(BYTES, bytes.remaining());
        ByteBuf piece = size == BYTES ? take() : POOL.directBuffer(size, size);
        pieces.add(piece);
        piece.writeBytes(bytes.slice(bytes.position(), size));
        bytes.position(bytes.position() + size);
      }
    } catch (OutOfMemoryError e) {
      pieces.forEach(ByteBuf::release);
      throw e;
    }
    pieces.forEach(ByteBuf::retain);
    return new CompositeByteBuf(POOL, true, Integer.MAX_VALUE, pieces) {
      @Override
      protected void deallocate() {
        super.deallocate();
        takeBack(pieces);
        onFree.run();
      }
    };
  }

  /** Gives spare tiles back to the pool, until they take no more than that. */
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
    ByteBuf tile;
    synchronized (this) {
      tile = spare.pollFirst();
    }
    return tile != null ? tile.clear() : POOL.directBuffer(BYTES, BYTES);
  }

  private synchronized void takeBack(List<ByteBuf> pieces) {
    for (ByteBuf piece : pieces) {
      // Whoever took a copy apart may still be reading its pieces.
      if (!closed && piece.capacity() == BYTES && piece.refCnt() == 1) {
        spare.addFirst(piece);
      } else {
        piece.release();
      }
    }
  }
}
