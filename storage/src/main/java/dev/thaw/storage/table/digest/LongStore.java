package dev.thaw.storage.table.digest;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A fixed number of longs, which begin as zeros. A small store is on the heap. A large one is a
 * mapped temporary file.
 */
final class LongStore implements AutoCloseable {
  /** A thousand topics may each keep a store of this size. */
  private static final int MAX_ON_HEAP = 8192;

  /** Larger stores share this many longs of heap, which is far quicker to fill than new pages. */
  private static final Semaphore HEAP =
      new Semaphore((int) Math.min(1 << 25, Runtime.getRuntime().maxMemory() / 8 / Long.BYTES));

  private static final int MAX_OF_SHARED_HEAP = HEAP.availablePermits() / 3;

  private static final int SEGMENT_BITS = 26;
  private static final int SEGMENT_SIZE = 1 << SEGMENT_BITS;
  private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(256 << 10);

  private final LongBuffer[] segments;
  private @Nullable FileChannel file;
  private int ofSharedHeap;

  LongStore(long size) {
    segments = new LongBuffer[Math.toIntExact((size + SEGMENT_SIZE - 1) >>> SEGMENT_BITS)];
    if (size > MAX_ON_HEAP && size <= MAX_OF_SHARED_HEAP && HEAP.tryAcquire((int) size)) {
      ofSharedHeap = (int) size;
    }
    if (size <= MAX_ON_HEAP || ofSharedHeap > 0) {
      segments[0] = LongBuffer.allocate((int) size);
      return;
    }
    try {
      file = TemporaryFiles.open(".keys");
      map(file, size * Long.BYTES);
    } catch (IOException e) {
      close();
      throw new UncheckedIOException(
          "cannot keep %d bytes of keys in %s"
              .formatted(size * Long.BYTES, System.getProperty("java.io.tmpdir")),
          e);
    }
  }

  long get(long index) {
    return segments[(int) (index >>> SEGMENT_BITS)].get((int) index & (SEGMENT_SIZE - 1));
  }

  void set(long index, long value) {
    segments[(int) (index >>> SEGMENT_BITS)].put((int) index & (SEGMENT_SIZE - 1), value);
  }

  /** Gives the disk space back at once, although only a garbage collection ends the mapping. */
  @Override
  public void close() {
    Arrays.fill(segments, LongBuffer.allocate(0));
    HEAP.release(ofSharedHeap);
    ofSharedHeap = 0;
    try (FileChannel open = file) {
      if (open != null && open.isOpen()) {
        open.truncate(0);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void map(FileChannel channel, long bytes) throws IOException {
    // A full disk is an exception here. In a sparse file, it would be a fault on some later write.
    while (channel.position() < bytes) {
      channel.write(ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), bytes - channel.position())));
    }
    for (int i = 0; i < segments.length; i++) {
      long from = (long) i * SEGMENT_SIZE * Long.BYTES;
      long length = Math.min((long) SEGMENT_SIZE * Long.BYTES, bytes - from);
      segments[i] =
          channel
              .map(FileChannel.MapMode.READ_WRITE, from, length)
              .order(ByteOrder.nativeOrder())
              .asLongBuffer();
    }
  }
}
