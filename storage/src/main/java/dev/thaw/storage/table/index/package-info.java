/** Indexes a snapshot's files from its manifests, in {@code FileIndex}. Opens no data file. */
@NullMarked
package dev.thaw.storage.table.index;

import org.jspecify.annotations.NullMarked;
