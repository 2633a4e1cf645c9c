/**
 * The table's side: which column each field has, how the schema grows, and the writer schemas kept
 * with it. It commits schemas and properties, never a snapshot, and knows no format.
 */
@NullMarked
package dev.thaw.codec.columns.table;

import org.jspecify.annotations.NullMarked;
