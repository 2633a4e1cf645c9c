/**
 * Turns a record's bytes into typed columns. Start at {@link dev.thaw.codec.TypedColumns}. This
 * package may ask the registry and change a table's schema and properties, but never its data.
 */
@NullMarked
package dev.thaw.codec;

import org.jspecify.annotations.NullMarked;
