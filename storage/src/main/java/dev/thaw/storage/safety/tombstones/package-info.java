/**
 * Finds the keys of a compacted topic whose tombstones Kafka cleaned away before they were
 * archived. Start at {@code LostTombstones}. It reads tables and topics, and changes neither.
 */
@NullMarked
package dev.thaw.storage.safety.tombstones;

import org.jspecify.annotations.NullMarked;
