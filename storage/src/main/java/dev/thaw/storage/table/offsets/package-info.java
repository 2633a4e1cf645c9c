/**
 * Finds the offsets that each data file holds ({@code OffsetScanner}), and the records that a table
 * has twice ({@code RepeatFinder}). It reads manifests and a few columns, and writes nothing.
 */
@NullMarked
package dev.thaw.storage.table.offsets;

import org.jspecify.annotations.NullMarked;
