/**
 * Chooses a row's columns from a record's key, value and headers: all fields, or those that the
 * config maps. It does no I/O.
 */
@NullMarked
package dev.thaw.codec.columns.mapping;

import org.jspecify.annotations.NullMarked;
