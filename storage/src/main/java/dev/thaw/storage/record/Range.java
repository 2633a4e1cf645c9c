package dev.thaw.storage.record;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** The offsets, or rows, from {@code from} up to, but not including, {@code to}. */
public record Range(long from, long to) {
  public boolean contains(long offset) {
    return from <= offset && offset < to;
  }

  public boolean isEmpty() {
    return to <= from;
  }

  public boolean overlaps(Range other) {
    return Math.max(from, other.from) < Math.min(to, other.to);
  }

  /** Returns what none of {@code others} covers, in order. They may overlap, and be unsorted. */
  public List<Range> without(Collection<Range> others) {
    List<Range> left = new ArrayList<>();
    long next = from;
    for (Range other :
        others.stream()
            .filter(this::overlaps)
            .sorted(Comparator.comparingLong(Range::from))
            .toList()) {
      if (other.from > next) {
        left.add(new Range(next, other.from));
      }
      next = Math.max(next, other.to);
    }
    if (next < to) {
      left.add(new Range(next, to));
    }
    return left;
  }

  /** Returns what any of {@code others} covers, in order and with neighbours joined. */
  public List<Range> within(Collection<Range> others) {
    return without(without(others));
  }

  /** Returns the smallest range that holds both. */
  public Range enclosing(Range other) {
    return new Range(Math.min(from, other.from), Math.max(to, other.to));
  }

  public long size() {
    return Math.max(0, to - from);
  }

  /** Gives the first and the last offset, as people read a range. */
  @Override
  public String toString() {
    return from + "-" + (to - 1);
  }
}
