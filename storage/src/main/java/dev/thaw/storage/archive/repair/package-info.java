/**
 * Gives up damaged data files when an operator asks: copies again what Kafka still has, and records
 * the rest as a hole.
 */
@NullMarked
package dev.thaw.storage.archive.repair;

import org.jspecify.annotations.NullMarked;
