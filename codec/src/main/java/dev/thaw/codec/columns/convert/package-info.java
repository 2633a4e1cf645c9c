/**
 * Casts decoded values, times above all, to the types that the config or a JSON Schema declares.
 * Start at {@link DeclaredType}. It knows no table, and does no I/O.
 */
@NullMarked
package dev.thaw.codec.columns.convert;

import org.jspecify.annotations.NullMarked;
