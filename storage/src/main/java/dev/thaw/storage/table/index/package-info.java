/** What statistics say of each data file, built from a snapshot's manifests. Opens no data file. */
@NullMarked
package dev.thaw.storage.table.index;

import org.jspecify.annotations.NullMarked;
