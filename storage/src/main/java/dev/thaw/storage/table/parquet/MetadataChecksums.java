package dev.thaw.storage.table.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.thaw.storage.table.parquet.ByteRanges.Extent;
import dev.thaw.storage.table.parquet.ByteRanges.Source;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.iceberg.io.InputFile;

/**
 * Checksums of what Parquet leaves without one: page headers, page indexes, Bloom filters and the
 * footer. A bit that flips there can hide rows or shift a column. See docs/format.md.
 */
final class MetadataChecksums {
  /** Stands for the checksums that another writer's file lacks. It lets everything pass. */
  static final MetadataChecksums NONE = new MetadataChecksums(new int[0]);

  private static final byte[] MAGIC = "THAWSEAL".getBytes(US_ASCII);

  /** The number of checksums, and the magic. */
  static final int TRAILER_BYTES = Integer.BYTES + MAGIC.length;

  private final int[] sorted;

  private MetadataChecksums(int[] sorted) {
    this.sorted = sorted;
  }

  static int checksum(byte[] bytes, int start, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, start, length);
    return (int) crc.getValue();
  }

  static byte[] write(Collection<Integer> checksums) {
    ByteBuffer list =
        ByteBuffer.allocate(checksums.size() * Integer.BYTES + TRAILER_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    checksums.forEach(list::putInt);
    return list.putInt(checksums.size()).put(MAGIC).array();
  }

  /** Reads the list that ends at {@code end}, if there is one. {@code known} may save a request. */
  static MetadataChecksums read(InputFile file, ByteRanges known, long end) {
    if (end < TRAILER_BYTES) {
      return NONE;
    }
    long listEnd = end - TRAILER_BYTES;
    ByteBuffer trailer = bytes(file, known, new Extent(listEnd, end));
    int count = trailer.getInt();
    if (!trailer.equals(ByteBuffer.wrap(MAGIC))) {
      return NONE;
    }
    long size = (long) count * Integer.BYTES;
    CorruptFileException.check(count > 0 && size <= listEnd, "its list of checksums is damaged");
    ByteBuffer list = bytes(file, known, new Extent(listEnd - size, listEnd));
    int[] checksums = new int[count];
    list.asIntBuffer().get(checksums);
    Arrays.sort(checksums);
    return new MetadataChecksums(checksums);
  }

  boolean isPresent() {
    return sorted.length > 0;
  }

  boolean has(byte[] bytes, int start, int length) {
    return Arrays.binarySearch(sorted, checksum(bytes, start, length)) >= 0;
  }

  void check(byte[] bytes, int start, int length, String what) {
    if (isPresent() && !has(bytes, start, length)) {
      throw new CorruptFileException(what + " fails its checksum");
    }
  }

  /** Checks all that is left of {@code source}, and returns it unread. */
  Source checked(Source source, String what) {
    check(source.array(), source.position(), source.available(), what);
    return source;
  }

  long heapBytes() {
    return (long) sorted.length * Integer.BYTES;
  }

  private static ByteBuffer bytes(InputFile file, ByteRanges known, Extent extent) {
    return ByteBuffer.wrap(known.orRead(file, List.of(extent)).source(extent).readAllBytes())
        .order(ByteOrder.LITTLE_ENDIAN);
  }
}
