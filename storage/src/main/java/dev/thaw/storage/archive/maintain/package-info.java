/**
 * Compaction, retention, erasure, expiry, clean-up and retyping. Start at {@code TableMaintenance}.
 * No other code deletes an archive's data files. Its snapshots go through {@code archive.commit}.
 */
@NullMarked
package dev.thaw.storage.archive.maintain;

import org.jspecify.annotations.NullMarked;
