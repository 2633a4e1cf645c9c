package dev.thaw.storage.parquet;

import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Large arrays to use again, since G1 starts a collection for every few new ones. They are held
 * weakly, so that they take no memory from anything else.
 */
final class SpareArrays {
  static final int MIN_BYTES = 256 * 1024;
  private static final int MAX_SPARE = 16;

  private final Deque<WeakReference<byte[]>> newestFirst = new ArrayDeque<>();

  /** At least that long, and at most a quarter longer. It may hold anything. */
  byte[] take(int length) {
    if (length < MIN_BYTES) {
      return new byte[length];
    }
    synchronized (this) {
      for (Iterator<WeakReference<byte[]>> spare = newestFirst.iterator(); spare.hasNext(); ) {
        byte[] array = spare.next().get();
        if (array != null && array.length >= length && array.length - length <= length / 4) {
          spare.remove();
          return array;
        }
      }
    }
    // The next request for a like range is seldom of exactly the same length.
    return new byte[Math.max(length, length + length / 16)];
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
}
