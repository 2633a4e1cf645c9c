package dev.thaw.storage.replay;

import dev.thaw.storage.replay.cache.ChunkCache;
import dev.thaw.storage.replay.cache.MemoryBudget;
import dev.thaw.storage.replay.plan.OffsetTreeCache;
import java.util.concurrent.Executor;

/**
 * What the reads of all tables share.
 *
 * @param cutters threads that merge and search cached chunks. They never wait for storage.
 */
record ReplayResources(
    MemoryBudget budget,
    ChunkCache cache,
    OffsetTreeCache outlines,
    ReadAhead readAhead,
    Executor cutters) {}
