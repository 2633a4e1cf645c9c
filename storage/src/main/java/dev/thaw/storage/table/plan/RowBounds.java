package dev.thaw.storage.table.plan;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.generic.RecordPositionReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.index.PartitionFile;

/** Bounds on where the rows of one or more files belong. */
record RowBounds(ColumnBounds partitions, ColumnBounds offsets, long maxTimestamp) {
  static final RowBounds EMPTY =
      new RowBounds(new ColumnBounds(0, -1), new ColumnBounds(0, -1), -1);

  private static final ColumnBounds PARTITIONS =
      new ColumnBounds(0, RecordPositionReader.MAX_PARTITIONS - 1L);
  private static final ColumnBounds OFFSETS = new ColumnBounds(0, Long.MAX_VALUE - 1);

  /** Goes by the file's statistics. */
  static RowBounds of(IndexedFile file) {
    return new RowBounds(
        file.partitions().within(PARTITIONS),
        file.offsets().within(OFFSETS),
        file.timestamps().max());
  }

  static RowBounds of(int partition, PartitionFile rows) {
    return new RowBounds(
        new ColumnBounds(partition, partition), rows.offsets(), rows.maxTimestamp());
  }

  boolean isEmpty() {
    return partitions.isEmpty() || offsets.isEmpty();
  }

  boolean mayHold(int partition) {
    return partitions.contains(partition) && !offsets.isEmpty();
  }

  boolean namesItsPartitions() {
    return partitions.max() < PARTITIONS.max();
  }

  RowBounds with(RowBounds other) {
    if (isEmpty() || other.isEmpty()) {
      return isEmpty() ? other : this;
    }
    return new RowBounds(
        partitions.enclosing(other.partitions),
        offsets.enclosing(other.offsets),
        Math.max(maxTimestamp, other.maxTimestamp));
  }
}
