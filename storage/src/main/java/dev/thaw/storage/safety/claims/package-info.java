/**
 * Remembers, in a Kafka topic of Thaw's own, which tables hold which topics' history, and works out
 * what a config leaves out. It reads tables' metadata, and never changes a table.
 */
@NullMarked
package dev.thaw.storage.safety.claims;

import org.jspecify.annotations.NullMarked;
