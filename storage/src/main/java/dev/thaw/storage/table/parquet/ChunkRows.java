package dev.thaw.storage.table.parquet;

/** The rows of one chunk of a sorted row group. {@code bytes} estimates their size as batches. */
public record ChunkRows(
    long fromRow, long toRow, long firstOffset, long lastOffset, long maxTimestamp, long bytes) {}
