package dev.thaw.storage.replay.plan;

import static java.util.Objects.requireNonNull;

import dev.thaw.storage.record.ColumnBounds;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A few sorted records of one partition, as batches: in memory, or else in a spill file. */
record SortedBlock(
    long first,
    long last,
    long maxTimestamp,
    int size,
    @Nullable ByteBuffer inMemory,
    SpillFolder.@Nullable SpillFile file,
    long position) {
  /** A block is small, because a merge reads a whole block of every file that overlaps it. */
  static final int BYTES = 16 * 1024;

  /** The heap that describes one block. */
  static final int HEAP_BYTES = 80;

  ByteBuffer read() {
    return inMemory != null ? inMemory.duplicate() : requireNonNull(file).read(position, size);
  }

  /** About how many of its bytes lie within the bounds. */
  double bytesWithin(ColumnBounds range) {
    return size
        * (Math.min(last, range.max()) - Math.max(first, range.min()) + 1.0)
        / (last - first + 1.0);
  }

  boolean overlaps(ColumnBounds range) {
    return first <= range.max() && range.min() <= last;
  }
}
