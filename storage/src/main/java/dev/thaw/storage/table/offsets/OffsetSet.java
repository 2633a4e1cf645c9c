package dev.thaw.storage.table.offsets;

import dev.thaw.storage.record.ColumnBounds;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * A compressed set of offsets of any partitions: a range without gaps takes a few bytes. Only this
 * package changes a set, and only before sharing it.
 */
public final class OffsetSet {
  /** The heap bytes of an entry, besides those that its bitmap reports. */
  private static final int ENTRY_BYTES = 160;

  /** An offset's low half is in the bitmap. Its high half and its partition are in the key. */
  private final NavigableMap<Long, RoaringBitmap> bitmaps = new TreeMap<>();

  public boolean contains(int partition, long offset) {
    RoaringBitmap bitmap = bitmaps.get(key(partition, offset));
    return bitmap != null && bitmap.contains((int) offset);
  }

  /** Returns false if the offset was in the set already. */
  boolean add(int partition, long offset) {
    return bitmap(key(partition, offset)).checkedAdd((int) offset);
  }

  void addAll(OffsetSet other) {
    other.bitmaps.forEach((key, offsets) -> bitmap(key).or(offsets));
  }

  OffsetSet intersection(OffsetSet other) {
    OffsetSet both = new OffsetSet();
    bitmaps.forEach(
        (key, offsets) -> {
          RoaringBitmap others = other.bitmaps.get(key);
          if (others != null && RoaringBitmap.intersects(offsets, others)) {
            both.bitmaps.put(key, RoaringBitmap.and(offsets, others));
          }
        });
    return both;
  }

  /** Returns one partition's offsets, which share their memory with this set. */
  OffsetSet of(int partition) {
    OffsetSet subset = new OffsetSet();
    subset.bitmaps.putAll(bitmaps.subMap(key(partition, 0), key(partition + 1, 0)));
    return subset;
  }

  boolean hasAny(int partition, ColumnBounds offsets) {
    long first = key(partition, offsets.min());
    long last = key(partition, offsets.max());
    return bitmaps.subMap(first, true, last, true).entrySet().stream()
        .anyMatch(
            entry ->
                entry
                    .getValue()
                    .intersects(
                        entry.getKey() == first ? low(offsets.min()) : 0,
                        low(entry.getKey() == last ? offsets.max() : -1) + 1));
  }

  boolean isEmpty() {
    return bitmaps.isEmpty();
  }

  /** Returns how many bytes the set takes afterwards. */
  long compress() {
    bitmaps.values().forEach(RoaringBitmap::runOptimize);
    return heapBytes();
  }

  long heapBytes() {
    return bitmaps.values().stream()
        .mapToLong(
            bitmap -> bitmap.getLongSizeInBytes() + ENTRY_BYTES + 48L * bitmap.getContainerCount())
        .sum();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof OffsetSet set && bitmaps.equals(set.bitmaps));
  }

  /** Equal bitmaps hash differently where only one is compressed. */
  @Override
  public int hashCode() {
    return bitmaps.keySet().hashCode();
  }

  private RoaringBitmap bitmap(long key) {
    return bitmaps.computeIfAbsent(key, absent -> new RoaringBitmap());
  }

  private static long key(int partition, long offset) {
    return (long) partition << Integer.SIZE | offset >>> Integer.SIZE;
  }

  private static long low(long offset) {
    return Integer.toUnsignedLong((int) offset);
  }
}
