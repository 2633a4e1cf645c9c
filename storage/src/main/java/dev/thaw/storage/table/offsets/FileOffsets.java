package dev.thaw.storage.table.offsets;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;
import dev.thaw.storage.table.layout.TableLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;

/**
 * The offsets that one data file holds of a topic, including those of deleted rows.
 *
 * @param partitions six numbers for each partition, in its order: the partition, its least and its
 *     greatest offset, its greatest timestamp, and the range of its rows if they are adjacent and
 *     rising. A table can have millions of these, so they are no objects.
 * @param unplaced how many rows have no partition or no offset, and are not served
 * @param rising whether each partition's offsets are known to rise from row to row
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record FileOffsets(long[] partitions, long unplaced, boolean rising) {
  private static final int FIELDS = 6;

  /** Returns nothing unless statistics show that all rows are in one partition, and where. */
  public static Optional<FileOffsets> ofStatistics(IndexedFile file) {
    long partition = file.partitions().min();
    if (!file.whole()
        || !file.partitions().isSingle()
        || partition < 0
        || partition >= RecordPositionReader.MAX_PARTITIONS
        || file.offsets().min() < 0
        || file.offsets().max() == Long.MAX_VALUE) {
      return Optional.empty();
    }
    long[] only = {
      partition,
      file.offsets().min(),
      file.offsets().max(),
      file.timestamps().max(),
      0,
      file.file().recordCount()
    };
    return Optional.of(new FileOffsets(only, 0, false));
  }

  static FileOffsets read(GenericReader rows, IndexedFile file, Schema schema, TableLayout layout) {
    Schema projection = layout.project(schema);
    RecordPositionReader positions = new RecordPositionReader(projection, layout);
    Tally tally = new Tally();
    try {
      rows.read(file.withDeletes(List.of()), projection, row -> tally.add(row, positions));
    } catch (RuntimeException e) {
      throw UnreadableFileException.of(file.location(), e);
    }
    long[] partitions =
        tally.partitions.entrySet().stream()
            .flatMapToLong(seen -> seen.getValue().numbers(seen.getKey()))
            .toArray();
    boolean rising = tally.partitions.values().stream().allMatch(seen -> seen.rising);
    return new FileOffsets(partitions, tally.unplaced, rising);
  }

  /** Passes on the file's rows of each partition that is wanted. */
  public void forEach(
      IndexedFile file, IntPredicate wanted, BiConsumer<Integer, PartitionFile> action) {
    for (int at = 0; at < partitions.length; at += FIELDS) {
      if (wanted.test((int) partitions[at])) {
        Range rows = new Range(partitions[at + 4], partitions[at + 5]);
        action.accept(
            (int) partitions[at],
            new PartitionFile(
                file,
                new ColumnBounds(partitions[at + 1], partitions[at + 2]),
                partitions[at + 3],
                rows.isEmpty() ? Optional.empty() : Optional.of(rows)));
      }
    }
  }

  long heapBytes() {
    return 64 + (long) Long.BYTES * partitions.length;
  }

  private static final class Tally {
    final Map<Integer, Seen> partitions = new TreeMap<>();
    long position;
    long unplaced;

    void add(Record row, RecordPositionReader positions) {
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

    LongStream numbers(int partition) {
      return LongStream.of(
          partition, min, max, maxTimestamp, firstRow, adjacent && rising ? nextRow : firstRow);
    }
  }
}
