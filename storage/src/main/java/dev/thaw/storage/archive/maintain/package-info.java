/**
 * Keeps an archive's table healthy: compaction, retention, erasure, expiry, clean-up and retyping.
 * The only code that deletes from storage. Any number of processes may run it on one table.
 */
@NullMarked
package dev.thaw.storage.archive.maintain;

import org.jspecify.annotations.NullMarked;
