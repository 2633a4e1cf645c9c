/**
 * Decides which column holds each field, evolves the table's schema, and fills rows. Start at
 * {@link TypedTable}. It commits schemas and properties, never a snapshot, and knows no format. A
 * field's <i>source</i> is the name of what fills it: a field of the record, or a mapped column.
 */
@NullMarked
package dev.thaw.codec.columns.table;

import org.jspecify.annotations.NullMarked;
