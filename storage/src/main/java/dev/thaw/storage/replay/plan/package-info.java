/**
 * Turns a partition's files into sorted runs, lazily: file, then row group, then chunk. Chooses the
 * reader for each.
 */
@NullMarked
package dev.thaw.storage.replay.plan;

import org.jspecify.annotations.NullMarked;
