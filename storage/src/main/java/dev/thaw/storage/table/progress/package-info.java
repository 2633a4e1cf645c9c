/** How far each partition is archived, and how that is kept in a table's metadata. */
@NullMarked
package dev.thaw.storage.table.progress;

import org.jspecify.annotations.NullMarked;
