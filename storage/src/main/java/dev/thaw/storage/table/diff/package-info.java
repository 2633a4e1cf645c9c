/**
 * Compares states of any table: {@code SnapshotComparer} finds the files that differ between two
 * snapshots, and {@code RowDigester} tells whether two rows are the same. It writes nothing.
 */
@NullMarked
package dev.thaw.storage.table.diff;

import org.jspecify.annotations.NullMarked;
