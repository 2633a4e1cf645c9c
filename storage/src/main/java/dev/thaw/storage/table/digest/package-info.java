/**
 * Digests of keys and rows, and a map from them that may be larger than the heap. It knows nothing
 * of tables.
 */
@NullMarked
package dev.thaw.storage.table.digest;

import org.jspecify.annotations.NullMarked;
