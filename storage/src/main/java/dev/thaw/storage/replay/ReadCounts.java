package dev.thaw.storage.replay;

/**
 * What cold reads have cost so far.
 *
 * @param cacheHits the times that a reader found its chunk loaded, also by read-ahead
 * @param cacheMisses the times that it had to wait for one
 */
public record ReadCounts(
    long cacheHits, long cacheMisses, long storageRequests, long storageBytes) {}
