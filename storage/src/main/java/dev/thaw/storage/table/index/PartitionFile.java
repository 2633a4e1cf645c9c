package dev.thaw.storage.table.index;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import java.util.Comparator;
import java.util.Optional;

/**
 * The rows that a data file has for one partition of a topic.
 *
 * @param sortedRows their positions in the file, unless they are known to be scattered or out of
 *     order
 */
public record PartitionFile(
    IndexedFile file, ColumnBounds offsets, long maxTimestamp, Optional<Range> sortedRows) {
  /**
   * Of two rows with one offset, every replica and every view takes that of the file which is later
   * in this order. The choice depends on no third file, so a reader need not know the whole table.
   */
  public static final Comparator<PartitionFile> LATER_WINS =
      Comparator.comparingLong((PartitionFile one) -> one.offsets.min())
          .thenComparing(one -> one.file.location());
}
