/**
 * Continuous archiving: the threads, the timing, and the consumer group that shares out partitions.
 * Nothing here is needed for exactly once.
 */
@NullMarked
package dev.thaw.storage.archive;

import org.jspecify.annotations.NullMarked;
