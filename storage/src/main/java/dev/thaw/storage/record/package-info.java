/** Offset ranges, coverage, and Kafka's v2 record batches. It does no I/O and knows no table. */
@NullMarked
package dev.thaw.storage.record;

import org.jspecify.annotations.NullMarked;
