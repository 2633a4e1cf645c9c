/**
 * Turns records into rows, and rows into data files that each hold one Kafka partition. Commits no
 * snapshot.
 */
@NullMarked
package dev.thaw.storage.table.write;

import org.jspecify.annotations.NullMarked;
