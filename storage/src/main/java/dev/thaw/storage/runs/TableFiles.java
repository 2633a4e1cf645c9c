package dev.thaw.storage.runs;

import dev.thaw.storage.generic.RowSource;
import dev.thaw.storage.layout.Layout;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;

/**
 * What it takes to open a table's data files.
 *
 * @param layout absent if the files do not hold the records' offsets
 */
public record TableFiles(UUID table, Optional<Layout> layout, FileIO io, RowSource rows) {}
