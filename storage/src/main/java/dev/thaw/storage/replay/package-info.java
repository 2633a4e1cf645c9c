/**
 * Replay's API: keeps tables fresh, and reads their records as Kafka batches, by offset and by
 * time. Start at {@code ReplaySnapshot.read}. It uses {@code table}, and never the archiver or SQL.
 */
@NullMarked
package dev.thaw.storage.replay;

import org.jspecify.annotations.NullMarked;
