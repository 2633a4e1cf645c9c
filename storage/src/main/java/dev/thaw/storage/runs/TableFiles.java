package dev.thaw.storage.runs;

import dev.thaw.storage.generic.RowSource;
import dev.thaw.storage.layout.Layout;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;

/**
 * What it takes to open a table's data files.
 *
 * @param inPlace whether rows keep the partitions and offsets that their columns give them
 */
public record TableFiles(UUID table, Layout layout, boolean inPlace, FileIO io, RowSource rows) {}
