package dev.thaw.storage.record;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a table covers of one partition.
 *
 * @param start the first offset covered
 * @param end the archive end: the first offset not covered yet
 * @param epoch the leader epoch of the last offset covered, or -1
 * @param rowsEnd one past the last offset that was written as a row
 * @param holes offsets that Kafka dropped before they were archived, or whose file was given up, in
 *     order
 * @param unverified offsets that were archived once, but whose rows the table may have lost
 */
public record OffsetCoverage(
    long start, long end, int epoch, long rowsEnd, List<Range> holes, List<Range> unverified) {
  public static final int NO_EPOCH = -1;

  /** With this table property, an operator says what becomes of unverified offsets. */
  public static final String MISSING_ROWS_PROPERTY = "thaw.missing-rows";

  public OffsetCoverage {
    holes = List.copyOf(holes);
    unverified = List.copyOf(unverified);
  }

  /** Returns coverage without holes: what is missing between two rows counts as a gap. */
  public static OffsetCoverage of(Range offsets) {
    return new OffsetCoverage(
        offsets.from(), offsets.to(), NO_EPOCH, offsets.to(), List.of(), List.of());
  }

  public static OffsetCoverage startingAt(long offset) {
    return new OffsetCoverage(offset, offset, NO_EPOCH, offset, List.of(), List.of());
  }

  public OffsetCoverage advancedTo(long newEnd, int newEpoch, long newRowsEnd) {
    return new OffsetCoverage(start, newEnd, newEpoch, newRowsEnd, holes, unverified);
  }

  /** Records that everything from the end up to {@code offset} is lost. */
  public OffsetCoverage withHoleUpTo(long offset) {
    List<Range> all = new ArrayList<>(holes);
    boolean adjoins = !all.isEmpty() && all.get(all.size() - 1).to() == end;
    all.add(new Range(adjoins ? all.remove(all.size() - 1).from() : end, offset));
    return new OffsetCoverage(start, offset, NO_EPOCH, rowsEnd, all, unverified);
  }

  /** Records that offsets below the end are lost. */
  public OffsetCoverage withHoles(List<Range> more) {
    List<Range> all = Stream.concat(holes.stream(), more.stream()).toList();
    return new OffsetCoverage(
        start, end, epoch, rowsEnd, new Range(start, end).within(all), unverified);
  }

  /** Moves the start up to {@code offset}, as retention does. What lay below it is no hole. */
  public OffsetCoverage withoutOffsetsBelow(long offset) {
    long newStart = Math.max(start, Math.min(offset, end));
    return new OffsetCoverage(
        newStart,
        end,
        epoch,
        Math.max(rowsEnd, newStart),
        from(holes, newStart),
        from(unverified, newStart));
  }

  /** Lists the holes, with the one that is yet to be recorded if the log starts beyond the end. */
  public List<Range> holesGiven(long logStart) {
    return end < logStart ? withHoleUpTo(logStart).holes : holes;
  }

  public OffsetCoverage withUnverified(List<Range> ranges) {
    return new OffsetCoverage(start, end, epoch, rowsEnd, holes, ranges);
  }

  /** Finds the hole that holds {@code offset}, or the next. Unverified offsets count as a hole. */
  public Optional<Range> nextHoleOrUnverified(long offset) {
    return Stream.concat(holes.stream(), unverified.stream())
        .filter(hole -> hole.to() > offset)
        .min(Comparator.comparingLong(Range::from));
  }

  /** Moves the end to just after the table's last row. */
  public OffsetCoverage endingWithRows(long actualRowsEnd) {
    return new OffsetCoverage(
        start,
        actualRowsEnd,
        NO_EPOCH,
        actualRowsEnd,
        below(holes, actualRowsEnd),
        below(unverified, actualRowsEnd));
  }

  /** Keeps the end, and notes that the rows from {@code actualRowsEnd} on are missing. */
  public OffsetCoverage missingRowsFrom(long actualRowsEnd) {
    List<Range> ranges = new ArrayList<>(below(unverified, actualRowsEnd));
    ranges.add(new Range(actualRowsEnd, end));
    return new OffsetCoverage(start, end, epoch, actualRowsEnd, holes, ranges);
  }

  private static List<Range> below(List<Range> ranges, long offset) {
    return ranges.stream().filter(range -> range.to() <= offset).toList();
  }

  private static List<Range> from(List<Range> ranges, long offset) {
    return ranges.stream()
        .map(range -> new Range(Math.max(range.from(), offset), range.to()))
        .filter(range -> !range.isEmpty())
        .toList();
  }
}
