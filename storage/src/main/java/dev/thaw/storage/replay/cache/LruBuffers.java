package dev.thaw.storage.replay.cache;

import io.netty.buffer.ByteBuf;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Owns the most recently used buffers, up to a number of bytes. It is not thread-safe. Caffeine
 * would keep what was used often, and turn away the very chunk that trailing readers need next.
 */
final class LruBuffers<K> {
  private static final int ENTRY_BYTES = 256;

  private final Map<K, ByteBuf> oldestFirst = new LinkedHashMap<>(16, 0.75f, true);
  private final long limit;
  private long bytes;

  LruBuffers(long limit) {
    this.limit = limit;
  }

  /** Marks the buffer as used. */
  @Nullable ByteBuf get(K key) {
    return oldestFirst.get(key);
  }

  boolean has(K key) {
    return oldestFirst.containsKey(key);
  }

  /** The key must be new. */
  void put(K key, ByteBuf buffer) {
    oldestFirst.put(key, buffer);
    bytes += weight(buffer);
    shrinkTo(limit);
  }

  /** Returns whether there was a buffer to drop. */
  boolean dropOldest() {
    boolean any = !oldestFirst.isEmpty();
    shrinkTo(bytes - 1);
    return any;
  }

  void clear() {
    shrinkTo(0);
  }

  private void shrinkTo(long target) {
    Iterator<ByteBuf> buffers = oldestFirst.values().iterator();
    while (bytes > target && buffers.hasNext()) {
      ByteBuf oldest = buffers.next();
      buffers.remove();
      bytes -= weight(oldest);
      oldest.release();
    }
  }

  private static long weight(ByteBuf buffer) {
    return ENTRY_BYTES + (long) buffer.capacity();
  }
}
