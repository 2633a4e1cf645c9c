package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.replay.settings.OffsetSource;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * All that a ledger says. The names of the components, with dashes, are the stored format.
 *
 * @param snapshot the snapshot that is served, or -1 while the table has none
 * @param snapshotTime when that was committed
 * @param ends by partition, the first offset not given out yet. Rows that Thaw numbers count as one
 *     partition.
 * @param files the table's files in the order of their locations, if the ledger numbers the rows
 */
public record LedgerEntry(
    FixedSettings terms,
    long snapshot,
    long snapshotTime,
    List<Long> ends,
    List<Shape> shapes,
    List<Segment> segments,
    List<NumberedFile> files) {
  public static final long NONE = -1;

  /**
   * The settings that are fixed at first use.
   *
   * @param partitions 0 if the table's own partitions are served
   * @param sourceTopic what the table's topic column says for the rows that are served
   * @param records the settings that decide a record's bytes
   */
  public record FixedSettings(
      String tableUuid,
      String offsets,
      int partitions,
      String sourceTopic,
      Map<String, String> records) {
    OffsetSource.Kind kind() {
      return OffsetSource.parse(offsets).kind();
    }
  }

  /** The table's schema as JSON, and its rows' encodings. A format of "" or an id of -1 is none. */
  public record Shape(
      String schema, String keyFormat, int keySchemaId, String valueFormat, int valueSchemaId) {}

  /** From these offsets on, one for each partition, rows have this commit time and this shape. */
  public record Segment(List<Long> from, long time, int shape) {}

  public static LedgerEntry first(FixedSettings terms) {
    return new LedgerEntry(terms, NONE, NONE, List.of(), List.of(), List.of(), List.of());
  }

  public long end(int partition) {
    return partition < ends.size() ? ends.get(partition) : 0;
  }

  LedgerEntry withFiles(List<NumberedFile> newFiles) {
    return new LedgerEntry(terms, snapshot, snapshotTime, ends, shapes, segments, newFiles);
  }

  /**
   * Returns the shapes as they will be once a row has got its offset in the shape {@code latest}.
   */
  List<Shape> shapesWith(Shape latest) {
    return !shapes.isEmpty() && shapes.get(shapes.size() - 1).equals(latest)
        ? shapes
        : Stream.concat(shapes.stream(), Stream.of(latest)).toList();
  }

  /** Returns the index of the segment that has this offset. */
  public int segmentOf(int partition, long offset) {
    int low = 0;
    int high = segments.size() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      List<Long> from = segments.get(middle).from;
      if (partition >= from.size() || from.get(partition) <= offset) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
