/**
 * How far each partition is archived, and how a table's metadata stores that. Start at {@code
 * ArchiveProgress}. It reads tables and commits nothing.
 */
@NullMarked
package dev.thaw.storage.table.progress;

import org.jspecify.annotations.NullMarked;
