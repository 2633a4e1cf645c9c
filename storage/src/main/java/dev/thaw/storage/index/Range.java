package dev.thaw.storage.index;

/** The offsets, or rows, from {@code from} up to, but not including, {@code to}. */
public record Range(long from, long to) {
  public boolean contains(long offset) {
    return from <= offset && offset < to;
  }

  public boolean isEmpty() {
    return to <= from;
  }

  public long size() {
    return Math.max(0, to - from);
  }

  /** First and last offset, as people read a range. */
  @Override
  public String toString() {
    return from + "-" + (to - 1);
  }
}
