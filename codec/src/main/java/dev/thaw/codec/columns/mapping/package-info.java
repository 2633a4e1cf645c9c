/**
 * Chooses a row's columns from a record's key, value and headers: all fields, or those that the
 * config maps. Start at {@link ColumnSelector}. It reads the table's columns, and does no I/O.
 */
@NullMarked
package dev.thaw.codec.columns.mapping;

import org.jspecify.annotations.NullMarked;
