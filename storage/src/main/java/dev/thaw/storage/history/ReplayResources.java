package dev.thaw.storage.history;

import dev.thaw.storage.cache.ChunkCache;
import dev.thaw.storage.memory.MemoryBudget;
import dev.thaw.storage.runs.OffsetTreeCache;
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
