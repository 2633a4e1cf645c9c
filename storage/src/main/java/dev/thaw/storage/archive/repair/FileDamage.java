package dev.thaw.storage.archive.repair;

import org.apache.iceberg.DataFile;

/**
 * What is wrong with a data file.
 *
 * @param recordsIntact whether the columns that a replay needs still pass their checksums
 */
public record FileDamage(DataFile file, String problem, boolean recordsIntact) {}
