package dev.thaw.storage.replay;

/**
 * What one service's cold reads have cost so far.
 *
 * @param cacheHits how often a reader found its chunk loaded, also by read-ahead
 * @param cacheMisses how often a reader had to wait for its chunk
 */
public record ReadCounts(
    long cacheHits, long cacheMisses, long storageRequests, long storageBytes) {}
