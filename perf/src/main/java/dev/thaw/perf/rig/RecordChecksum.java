package dev.thaw.perf.rig;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The count and checksum of some records' values, in whatever order their partitions came. */
public final class RecordChecksum {
  private final CRC32C crc = new CRC32C();
  private final long[] next;
  private long count;
  private long checksum;

  public RecordChecksum(int partitions) {
    next = new long[partitions];
  }

  /** Throws unless this is the partition's next record. */
  public void add(int partition, long offset, ByteBuffer value) {
    if (offset != next[partition]) {
      throw new IllegalStateException(
          "expected offset %d, but read %d".formatted(next[partition], offset));
    }
    next[partition]++;
    add(value);
  }

  public void add(ByteBuffer value) {
    crc.reset();
    crc.update(value);
    checksum += crc.getValue();
    count++;
  }

  public long count() {
    return count;
  }

  public void requireSameAs(RecordChecksum produced) {
    if (count != produced.count || checksum != produced.checksum) {
      throw new IllegalStateException(
          "the records that were read differ from those that were produced");
    }
  }

  public void addAll(RecordChecksum other) {
    count += other.count;
    checksum += other.checksum;
  }
}
