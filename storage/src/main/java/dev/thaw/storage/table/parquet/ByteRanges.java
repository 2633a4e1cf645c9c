package dev.thaw.storage.table.parquet;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** Byte ranges of a file, read with few storage requests: near ranges are read as one. */
public final class ByteRanges implements AutoCloseable {
  /** Reading this much in vain is cheaper than another request. */
  private static final int MAX_GAP = 256 * 1024;

  private static final int TINY_GAP = 2 * 1024;
  private static final int MAX_GAPS_AVOIDED = 15;

  private static final int READ_BYTES = 64 * 1024;
  private static final Comparator<Extent> BY_START = Comparator.comparingLong(Extent::start);

  /** What to do about the bytes between near ranges. */
  public enum Gaps {
    /** Reads them, which saves requests and time. */
    READ,
    /** Reads them only if they are tiny, or if there would be very many requests. */
    AVOID
  }

  record Extent(long start, long end) {
    static Extent of(long start, int length) {
      return new Extent(start, start + length);
    }

    int length() {
      return Math.toIntExact(end - start);
    }
  }

  /** The array may be longer than the extent. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Fetched(Extent extent, byte[] bytes) {}

  private final NavigableMap<Long, Fetched> byStart = new TreeMap<>();
  private final SpareArrays arrays;

  private ByteRanges(SpareArrays arrays) {
    this.arrays = arrays;
  }

  static ByteRanges read(InputFile file, List<Extent> extents) {
    return read(file, extents, Gaps.READ);
  }

  static ByteRanges read(InputFile file, List<Extent> extents, Gaps gaps) {
    ParquetResources resources = ParquetResources.of(file);
    ByteRanges ranges = new ByteRanges(resources.arrays);
    byte[] tail = resources.tails.of(file);
    long tailStart = file.getLength() - tail.length;
    List<Fetched> unread = new ArrayList<>();
    for (Extent extent : merge(extents, gaps)) {
      CorruptFileException.check(
          extent.start >= 0 && extent.end <= file.getLength(), "a part lies outside the file");
      byte[] bytes = resources.arrays.take(extent.length());
      Extent front =
          new Extent(extent.start, Math.max(extent.start, Math.min(extent.end, tailStart)));
      if (front.end < extent.end) {
        System.arraycopy(
            tail,
            (int) (front.end - tailStart),
            bytes,
            front.length(),
            (int) (extent.end - front.end));
      }
      if (front.length() > 0) {
        unread.add(new Fetched(front, bytes));
      }
      ranges.byStart.put(extent.start, new Fetched(extent, bytes));
    }
    if (!unread.isEmpty()) {
      fill(file, unread, resources);
    }
    return ranges;
  }

  private static void fill(InputFile file, List<Fetched> parts, ParquetResources resources) {
    try (SeekableInputStream in = file.newStream()) {
      for (Fetched part : parts) {
        int length = part.extent.length();
        resources.requests.increment();
        resources.bytes.add(length);
        if (in instanceof RangeReadable ranged) {
          ranged.readFully(part.extent.start, part.bytes, 0, length);
        } else {
          in.seek(part.extent.start);
          // For a large read, the JDK would map and fault in a native buffer of the same size.
          for (int at = 0; at < length; at += READ_BYTES) {
            IOUtil.readFully(in, part.bytes, at, Math.min(READ_BYTES, length - at));
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the bytes that a read would take, which may be more than can be read at once. */
  static long sizeOf(List<Extent> extents, Gaps gaps) {
    return merge(extents, gaps).stream().mapToLong(extent -> extent.end - extent.start).sum();
  }

  static List<Extent> merge(List<Extent> extents, Gaps gaps) {
    long maxGap = gaps == Gaps.READ ? MAX_GAP : TINY_GAP;
    List<Extent> merged = merge(extents, maxGap);
    while (merged.size() - 1 > MAX_GAPS_AVOIDED && maxGap < MAX_GAP) {
      maxGap *= 2;
      merged = merge(merged, maxGap);
    }
    return merged;
  }

  private static List<Extent> merge(List<Extent> extents, long maxGap) {
    List<Extent> merged = new ArrayList<>();
    for (Extent extent :
        extents.stream().filter(any -> any.end > any.start).sorted(BY_START).toList()) {
      Extent last = merged.isEmpty() ? null : merged.get(merged.size() - 1);
      if (last != null && extent.start - last.end <= maxGap) {
        merged.set(merged.size() - 1, new Extent(last.start, Math.max(last.end, extent.end)));
      } else {
        merged.add(extent);
      }
    }
    return merged;
  }

  /** Returns these ranges if they have all the extents, or else reads new ones. */
  ByteRanges orRead(InputFile file, List<Extent> extents) {
    return hasAll(extents) ? this : read(file, extents);
  }

  boolean hasAll(List<Extent> extents) {
    return extents.stream().allMatch(this::has);
  }

  private boolean has(Extent extent) {
    Map.Entry<Long, Fetched> fetched = byStart.floorEntry(extent.start);
    return fetched != null && extent.end <= fetched.getValue().extent.end;
  }

  Source source(Extent extent) {
    if (extent.length() == 0) {
      return new Source(new byte[0], 0, 0);
    }
    // The array goes on beyond its extent, with bytes that are not the file's.
    CorruptFileException.check(has(extent), "a part lies outside what was read");
    Fetched fetched = requireNonNull(byStart.floorEntry(extent.start)).getValue();
    return new Source(fetched.bytes, (int) (extent.start - fetched.extent.start), extent.length());
  }

  /** Lets later reads reuse the memory, so nothing may still use it. Closing is optional. */
  @Override
  public void close() {
    byStart.values().forEach(fetched -> arrays.giveBack(fetched.bytes));
    byStart.clear();
  }

  /** A stream for Thrift that also gives its bytes away without a copy. */
  static final class Source extends ByteArrayInputStream {
    Source(byte[] bytes, int start, int length) {
      super(bytes, start, length);
    }

    byte[] array() {
      return buf;
    }

    int position() {
      return pos;
    }

    /** Steps over {@code length} bytes and returns where they start in the array. */
    int take(int length) {
      CorruptFileException.check(
          length >= 0 && length <= available(), "a page overruns its column");
      pos += length;
      return pos - length;
    }
  }
}
