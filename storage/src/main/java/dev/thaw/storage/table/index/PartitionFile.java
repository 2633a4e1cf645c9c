package dev.thaw.storage.table.index;

import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.record.Range;
import java.util.Optional;

/**
 * The rows that a data file has for one partition of a topic.
 *
 * @param sortedRows their positions in the file, unless they are known to be scattered or out of
 *     order
 */
public record PartitionFile(
    IndexedFile file, ColumnBounds offsets, long maxTimestamp, Optional<Range> sortedRows) {}
