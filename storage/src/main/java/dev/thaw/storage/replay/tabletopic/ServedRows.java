package dev.thaw.storage.replay.tabletopic;

import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.offsets.TableOffsets;
import java.util.Optional;

/**
 * A ledger's entry, and the files that have its rows.
 *
 * @param offsets if Thaw partitions the rows, it has their numbers, all as partition 0
 * @param numbered present if the ledger numbers the rows, and absent if their columns do
 */
record ServedRows(LedgerEntry entry, TableOffsets offsets, Optional<RowNumbering.Result> numbered) {
  /** Runs from a partition's first row to the end that the ledger gives it. */
  Range range(int partition) {
    long end = entry.end(partition);
    return new Range(offsets.range(partition).map(Range::from).orElse(end), end);
  }
}
