/**
 * The generic reader, for queries and for all that the tuned one cannot read. It knows delete files
 * and every file format, and blocks on storage.
 */
@NullMarked
package dev.thaw.storage.table.generic;

import org.jspecify.annotations.NullMarked;
