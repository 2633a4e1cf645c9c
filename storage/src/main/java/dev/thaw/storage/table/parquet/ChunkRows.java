package dev.thaw.storage.table.parquet;

/**
 * Consecutive rows of a sorted row group: the unit that is decoded and cached.
 *
 * @param bytes an estimate of their size as batches
 */
public record ChunkRows(
    long fromRow, long toRow, long firstOffset, long lastOffset, long maxTimestamp, long bytes) {}
