/**
 * Finished batches in memory: each loaded once, however many readers ask. Knows no file format. The
 * one budget that all of the cold path's buffers count against.
 */
@NullMarked
package dev.thaw.storage.replay.cache;

import org.jspecify.annotations.NullMarked;
