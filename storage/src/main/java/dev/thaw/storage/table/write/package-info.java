/**
 * Turns records into rows, and rows into data files that each hold one Kafka partition. Start at
 * {@code RecordRowWriter}. It may change a table's schema or partitioning, but makes no snapshot.
 */
@NullMarked
package dev.thaw.storage.table.write;

import org.jspecify.annotations.NullMarked;
