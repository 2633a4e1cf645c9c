/**
 * Creates an archive's table and commits its snapshots, each checked against the latest state. That
 * makes archiving exactly once. Start at {@code ArchiveTable}. It only reads from Kafka.
 */
@NullMarked
package dev.thaw.storage.archive.commit;

import org.jspecify.annotations.NullMarked;
