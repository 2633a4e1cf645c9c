/**
 * Keeps a topic's table of latest rows current and compact. Start at {@code LatestKeeper}. It reads
 * the archive and Kafka's offsets, and writes only that table.
 */
@NullMarked
package dev.thaw.storage.archive.latest;

import org.jspecify.annotations.NullMarked;
