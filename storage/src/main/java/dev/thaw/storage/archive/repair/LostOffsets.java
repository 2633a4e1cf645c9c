package dev.thaw.storage.archive.repair;

import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.record.OffsetCoverage;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.TimestampScan;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.progress.ArchiveProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64Bitmap;

/** The offsets of one partition that only the damaged files can have had. */
final class LostOffsets {
  /** Holes are in every snapshot's summary, so files that interleave get one wide hole. */
  private static final int MAX_HOLES = 16;

  private final int partition;
  private final List<Range> ranges;
  private final Set<String> overlapping;
  private final Roaring64Bitmap elsewhere = new Roaring64Bitmap();

  /** Reads the offsets of those {@code others} that overlap the damaged files. */
  LostOffsets(
      int partition,
      OffsetCoverage coverage,
      List<IndexedFile> damaged,
      List<IndexedFile> others,
      TimestampScan times) {
    this.partition = partition;
    List<Range> bounds =
        damaged.stream()
            .map(IndexedFile::offsets)
            .map(file -> new Range(file.min(), Math.min(file.max(), coverage.end()) + 1))
            .toList();
    this.ranges = new Range(coverage.start(), coverage.end()).within(bounds);
    this.overlapping = locationsOfOverlapping(others);
    for (IndexedFile other : others) {
      if (overlaps(other)) {
        // A row that was deleted from another file is neither lost nor to be brought back.
        times.read(other.withDeletes(List.of()), partition, row -> elsewhere.addLong(row.offset()));
        elsewhere.runOptimize();
      }
    }
  }

  int partition() {
    return partition;
  }

  boolean isElsewhere(long offset) {
    return elsewhere.contains(offset);
  }

  List<Range> from(long logStart) {
    return new Range(logStart, Long.MAX_VALUE).within(ranges);
  }

  PartitionLoss lossGiven(List<Range> fromKafka) {
    List<Range> holes = new ArrayList<>();
    long lost = 0;
    for (Range range : ranges) {
      for (Range gone : range.without(fromKafka)) {
        lost += addHoles(gone, holes);
      }
    }
    return new PartitionLoss(partition, fromKafka, holes, lost);
  }

  /** Whether this later state of the table would give the same lost offsets. */
  boolean holdsFor(ArchiveProgress progress, List<IndexedFile> others) {
    OffsetCoverage coverage = progress.coverage().get(partition);
    return coverage != null
        && new Range(coverage.start(), coverage.end()).within(ranges).equals(ranges)
        && locationsOfOverlapping(others).equals(overlapping);
  }

  /** Whether the last row that was written may have been in a damaged file. */
  boolean hadLastRow(OffsetCoverage coverage) {
    return ranges.stream().anyMatch(range -> range.contains(coverage.rowsEnd() - 1));
  }

  /** Returns how many offsets are lost. */
  private long addHoles(Range gone, List<Range> holes) {
    List<Range> found = new ArrayList<>();
    LongIterator rows = elsewhere.getLongIterator();
    long lost = 0;
    long end = gone.from();
    for (long next = gone.from(); next < gone.to(); ) {
      long row = rows.hasNext() ? Math.min(rows.next(), gone.to()) : gone.to();
      if (row > next) {
        lost += row - next;
        end = row;
        if (found.size() <= MAX_HOLES) {
          found.add(new Range(next, row));
        }
      }
      next = Math.max(next, row + 1);
    }
    holes.addAll(found.size() > MAX_HOLES ? List.of(new Range(found.get(0).from(), end)) : found);
    return lost;
  }

  private Set<String> locationsOfOverlapping(List<IndexedFile> others) {
    return others.stream()
        .filter(this::overlaps)
        .map(file -> file.file().location())
        .collect(toSet());
  }

  private boolean overlaps(IndexedFile file) {
    return file.partitions().contains(partition)
        && ranges.stream().anyMatch(range -> file.mayHold(range.from(), range.to()));
  }
}
