/**
 * Works out what a table holds of a topic: which offsets, in which files, and how rows become
 * records. Start at {@code ArchiveContentsReader}. The codec module encodes what must be rebuilt.
 */
@NullMarked
package dev.thaw.storage.replay.load;

import org.jspecify.annotations.NullMarked;
