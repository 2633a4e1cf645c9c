/**
 * Keeps finished batches in memory, each loaded once however many readers ask, within one memory
 * budget. Start at {@code ChunkCache}. It knows no table and no file format.
 */
@NullMarked
package dev.thaw.storage.replay.cache;

import org.jspecify.annotations.NullMarked;
