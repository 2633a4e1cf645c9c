package dev.thaw.storage.table.parquet;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * Reuses large arrays, because G1 starts a collection for every few new ones. They are held weakly,
 * so that they take no memory from anything else.
 */
final class SpareArrays {
  static final int MIN_BYTES = 256 * 1024;
  private static final int MAX_SPARE = 16;

  private final Deque<WeakReference<byte[]>> newestFirst = new ArrayDeque<>();

  /** Returns zeros: at least {@code length} of them, and at most a quarter more. */
  byte[] take(int length) {
    if (length < MIN_BYTES) {
      return new byte[length];
    }
    byte[] used = remove(length);
    if (used == null) {
      // The next request for a similar range is seldom of exactly the same length.
      return new byte[Math.max(length, length + length / 16)];
    }
    // A read that ends early must not leave another file's pages here, with their valid checksums.
    Arrays.fill(used, (byte) 0);
    return used;
  }

  /** Nothing may use the array after this. */
  synchronized void giveBack(byte[] array) {
    if (array.length >= MIN_BYTES) {
      newestFirst.addFirst(new WeakReference<>(array));
      if (newestFirst.size() > MAX_SPARE) {
        newestFirst.removeLast();
      }
    }
  }

  private synchronized byte @Nullable [] remove(int length) {
    for (Iterator<WeakReference<byte[]>> spare = newestFirst.iterator(); spare.hasNext(); ) {
      byte[] array = spare.next().get();
      if (array != null && array.length >= length && array.length - length <= length / 4) {
        spare.remove();
        return array;
      }
    }
    return null;
  }
}
