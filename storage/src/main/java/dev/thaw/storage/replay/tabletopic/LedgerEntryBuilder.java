package dev.thaw.storage.replay.tabletopic;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Snapshot;

/** Builds the entry that follows another, adding shapes and segments as rows get offsets. */
final class LedgerEntryBuilder {
  /** Beyond this many, commits within an hour share a timestamp, so that the ledger stays small. */
  private static final int MANY = 10_000;

  private final LedgerEntry.FixedSettings terms;
  private final List<LedgerEntry.Shape> shapes;
  private final List<LedgerEntry.Segment> segments;
  private final LedgerEntry.Shape shape;

  /** {@code shape} is that of the rows that get offsets now. */
  LedgerEntryBuilder(LedgerEntry entry, LedgerEntry.Shape shape) {
    this.shapes = new ArrayList<>(entry.shapes());
    this.segments = new ArrayList<>(entry.segments());
    this.shape = shape;
    this.terms = entry.terms();
  }

  /** Notes that the rows from these offsets on were committed at {@code time}. */
  void begin(List<Long> from, long time) {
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

  LedgerEntry build(Snapshot served, List<Long> ends, List<NumberedFile> files) {
    return new LedgerEntry(
        terms,
        served.snapshotId(),
        served.timestampMillis(),
        ends,
        List.copyOf(shapes),
        List.copyOf(segments),
        files);
  }
}
