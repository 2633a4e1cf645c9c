/** Kafka's v2 record batches: framing records into them, and cutting them. No I/O. */
@NullMarked
package dev.thaw.storage.record;

import org.jspecify.annotations.NullMarked;
