package dev.thaw.storage.replay.tabletopic;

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
 * @param files for append order: the table's files that have offsets
 */
public record LedgerEntry(
    FixedSettings terms,
    long snapshot,
    long snapshotTime,
    List<Long> ends,
    List<Shape> shapes,
    List<Segment> segments,
    List<Numbered> files,
    List<Compaction> compactions) {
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
      Map<String, String> records) {}

  /** The table's schema as JSON, and its rows' encodings. A format of "" or an id of -1 is none. */
  public record Shape(
      String schema, String keyFormat, int keySchemaId, String valueFormat, int valueSchemaId) {}

  /** From these offsets on, one for each partition, rows have this commit time and this shape. */
  public record Segment(List<Long> from, long time, int shape) {}

  /**
   * The row at position p has the number {@code first + p}.
   *
   * @param deletedIn the sequence number of the last delete that was seen to apply to it, or 0
   * @param heldBy a snapshot that has the file, if the served one lacks it
   */
  public record Numbered(String location, long first, long rows, long deletedIn, long heldBy) {
    Numbered with(long newDeletedIn, long newHeldBy) {
      return new Numbered(location, first, rows, newDeletedIn, newHeldBy);
    }
  }

  /** A compaction's results are not served while its originals, which have offsets, can be. */
  public record Compaction(long sequenceNumber, List<String> results, List<Numbered> originals) {}

  public static LedgerEntry first(FixedSettings terms) {
    return new LedgerEntry(
        terms, NONE, NONE, List.of(), List.of(), List.of(), List.of(), List.of());
  }

  public long end(int partition) {
    return partition < ends.size() ? ends.get(partition) : 0;
  }

  /** Lists every file that is served in append order. */
  public Stream<Numbered> numbered() {
    return Stream.concat(
        files.stream(), compactions.stream().flatMap(compaction -> compaction.originals.stream()));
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
