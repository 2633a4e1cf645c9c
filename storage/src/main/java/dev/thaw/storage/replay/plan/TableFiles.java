package dev.thaw.storage.replay.plan;

import dev.thaw.storage.table.layout.TableLayout;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;

/**
 * What it takes to open a table's data files.
 *
 * @param keepsStoredOffsets whether rows keep the partitions and offsets that their columns give
 *     them
 */
public record TableFiles(
    UUID table, TableLayout layout, boolean keepsStoredOffsets, FileIO io, RecordSource source) {}
