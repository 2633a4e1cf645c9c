package dev.thaw.storage.sql.hot;

import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** The hot ranges of one partition, which never overlap. This class does no I/O. */
final class HotFileRanges {
  private static final long SMALL_ROWS = 10_000;
  private static final long SMALL_BYTES = 1 << 20;

  private final NavigableMap<Long, HotFileRange> byStart = new TreeMap<>();

  void put(HotFileRange hot) {
    byStart.put(hot.offsets().from(), hot);
  }

  void removeIf(Predicate<HotFileRange> outdated) {
    byStart.values().removeIf(outdated);
  }

  /** Returns the ranges that have any of the offsets, in order. */
  List<HotFileRange> overlapping(List<Range> wanted) {
    return wanted.stream().flatMap(range -> overlapping(range)).distinct().toList();
  }

  List<Range> missing(List<Range> wanted) {
    return wanted.stream()
        .flatMap(
            range -> range.without(overlapping(range).map(HotFileRange::offsets).toList()).stream())
        .toList();
  }

  /** Returns the position of an offset, with the epoch of the range that ends there, if any. */
  OffsetAndMetadata positionAt(long offset) {
    Map.Entry<Long, HotFileRange> before = byStart.lowerEntry(offset);
    return before != null && before.getValue().offsets().to() == offset
        ? before.getValue().end()
        : new OffsetAndMetadata(offset);
  }

  /**
   * Forgets more than {@code max} small ranges in a row, so that they are written again as one.
   * Unwanted ranges count too, or they would fill the heap until they expire.
   */
  void forgetSmall(Range held, List<Range> wanted, int max) {
    for (Range range : Stream.concat(wanted.stream(), held.without(wanted).stream()).toList()) {
      List<HotFileRange> small = new ArrayList<>();
      for (HotFileRange hot : overlapping(range).toList()) {
        if (hot.rows() >= SMALL_ROWS || hot.bytes() >= SMALL_BYTES) {
          small.clear();
        } else {
          small.add(hot);
        }
        if (small.size() > max) {
          small.forEach(each -> byStart.remove(each.offsets().from()));
        }
      }
    }
  }

  private Stream<HotFileRange> overlapping(Range range) {
    long first = Objects.requireNonNullElse(byStart.floorKey(range.from()), range.from());
    return byStart.subMap(first, range.to()).values().stream()
        .filter(hot -> hot.offsets().overlaps(range));
  }
}
