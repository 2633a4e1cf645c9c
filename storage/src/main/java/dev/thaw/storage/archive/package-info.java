/**
 * Runs the archiver: its threads, its timing, and the consumer group that shares out partitions.
 * Start at {@link dev.thaw.storage.archive.ArchiveService}. Tables change only in the subpackages.
 */
@NullMarked
package dev.thaw.storage.archive;

import org.jspecify.annotations.NullMarked;
