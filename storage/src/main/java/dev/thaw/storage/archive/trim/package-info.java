/**
 * Deletes archived records from Kafka, and says what holds that back. The only code that deletes
 * there.
 */
@NullMarked
package dev.thaw.storage.archive.trim;

import org.jspecify.annotations.NullMarked;
