/**
 * Gives up damaged data files when an operator asks: copies again what Kafka has, and records the
 * rest as a hole. Start at {@code DamagedFileRemoval}. It deletes nothing from Kafka or storage.
 */
@NullMarked
package dev.thaw.storage.archive.repair;

import org.jspecify.annotations.NullMarked;
