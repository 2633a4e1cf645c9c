/**
 * Finds the chunks that hold an offset, opening a file and then a row group only when needed, and
 * chooses the reader for each. Start at {@code FilePlanner}. It uses the cache and both readers.
 */
@NullMarked
package dev.thaw.storage.replay.plan;

import org.jspecify.annotations.NullMarked;
