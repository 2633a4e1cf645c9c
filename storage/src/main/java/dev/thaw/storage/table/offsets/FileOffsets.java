package dev.thaw.storage.table.offsets;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/**
 * What one data file holds of a topic. Rows that delete files remove count too.
 *
 * @param unplaced the rows that have no partition or no offset, and are not served
 * @param rising whether each partition's offsets are known to rise from row to row
 */
public record FileOffsets(Map<Integer, PartitionRows> partitions, long unplaced, boolean rising) {
  /** See {@link PartitionFile}. */
  public record PartitionRows(ColumnBounds offsets, long maxTimestamp, Optional<Range> sortedRows) {
    public PartitionFile of(IndexedFile file) {
      return new PartitionFile(file, offsets, maxTimestamp, sortedRows);
    }
  }

  /** Nothing unless the statistics show that all rows are of one partition, and where they lie. */
  static Optional<FileOffsets> ofStatistics(IndexedFile file) {
    boolean isConclusive =
        file.whole()
            && file.partitions().isSingle()
            && new ColumnBounds(0, RecordPositionReader.MAX_PARTITIONS - 1)
                .contains(file.partitions().min())
            && file.offsets().min() >= 0
            && file.offsets().max() < Long.MAX_VALUE;
    PartitionRows partitionRows =
        new PartitionRows(
            file.offsets(),
            file.timestamps().max(),
            Optional.of(new Range(0, file.file().recordCount())));
    return isConclusive
        ? Optional.of(
            new FileOffsets(Map.of((int) file.partitions().min(), partitionRows), 0, false))
        : Optional.empty();
  }

  static FileOffsets read(
      GenericReader rows, IndexedFile file, Schema projection, TableLayout layout) {
    Tally tally = new Tally(new RecordPositionReader(projection, layout));
    try {
      rows.read(file.withDeletes(List.of()), projection, tally::add);
    } catch (RuntimeException e) {
      throw new UnreadableFileException(file.file().location(), e);
    }
    Map<Integer, PartitionRows> partitions = new HashMap<>();
    tally.partitions.forEach((partition, seen) -> partitions.put(partition, seen.partitionRows()));
    return new FileOffsets(
        Map.copyOf(partitions),
        tally.unplaced,
        tally.partitions.values().stream().allMatch(seen -> seen.rising));
  }

  private static final class Tally {
    final RecordPositionReader positions;
    final Map<Integer, Seen> partitions = new HashMap<>();
    long position;
    long unplaced;

    Tally(RecordPositionReader positions) {
      this.positions = positions;
    }

    void add(Record row) {
      int partition = positions.partition(row);
      if (partition >= 0) {
        partitions
            .computeIfAbsent(partition, key -> new Seen(position))
            .add(position, positions.offset(row), positions.timestamp(row));
      } else if (partition == RecordPositionReader.NOWHERE) {
        unplaced++;
      }
      position++;
    }
  }

  private static final class Seen {
    final long firstRow;
    long nextRow;
    long min = Long.MAX_VALUE;
    long max = -1;
    long maxTimestamp = Long.MIN_VALUE;
    boolean adjacent = true;
    boolean rising = true;

    Seen(long firstRow) {
      this.firstRow = firstRow;
      this.nextRow = firstRow;
    }

    void add(long row, long offset, long timestamp) {
      adjacent &= row == nextRow;
      rising &= offset > max;
      nextRow = row + 1;
      min = Math.min(min, offset);
      max = Math.max(max, offset);
      maxTimestamp = Math.max(maxTimestamp, timestamp);
    }

    PartitionRows partitionRows() {
      return new PartitionRows(
          new ColumnBounds(min, max),
          maxTimestamp,
          adjacent && rising ? Optional.of(new Range(firstRow, nextRow)) : Optional.empty());
    }
  }
}
