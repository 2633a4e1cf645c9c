package dev.thaw.storage.runs;

import dev.thaw.storage.generic.RecordSource;
import dev.thaw.storage.layout.TableLayout;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;

/**
 * What it takes to open a table's data files.
 *
 * @param inPlace whether rows keep the partitions and offsets that their columns give them
 */
public record TableFiles(
    UUID table, TableLayout layout, boolean inPlace, FileIO io, RecordSource rows) {}
