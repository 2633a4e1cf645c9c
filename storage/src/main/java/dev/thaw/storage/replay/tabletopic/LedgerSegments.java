package dev.thaw.storage.replay.tabletopic;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Grows an entry's shapes and segments. */
public final class LedgerSegments {
  /** Beyond this many, commits within an hour share a timestamp, so that the ledger stays small. */
  private static final int MANY = 10_000;

  private final List<LedgerEntry.Shape> shapes;
  private final List<LedgerEntry.Segment> segments;
  private final LedgerEntry.Shape shape;

  /** {@code shape} is that of the rows that get offsets now. */
  public LedgerSegments(LedgerEntry entry, LedgerEntry.Shape shape) {
    this.shapes = new ArrayList<>(entry.shapes());
    this.segments = new ArrayList<>(entry.segments());
    this.shape = shape;
  }

  /** Notes that the rows from these offsets on were committed at {@code time}. */
  public void begin(List<Long> from, long time) {
    if (shapes.isEmpty() || !shapes.get(shapes.size() - 1).equals(shape)) {
      shapes.add(shape);
    } else {
      long apart = Math.abs(time - segments.get(segments.size() - 1).time());
      if (apart <= (segments.size() < MANY ? 0 : Duration.ofHours(1).toMillis())) {
        return;
      }
    }
    segments.add(new LedgerEntry.Segment(List.copyOf(from), time, shapes.size() - 1));
  }

  public List<LedgerEntry.Shape> shapes() {
    return List.copyOf(shapes);
  }

  public List<LedgerEntry.Segment> segments() {
    return List.copyOf(segments);
  }
}
