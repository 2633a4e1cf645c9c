/**
 * Casts decoded values to the types that a mapping or a JSON Schema declares, times above all. It
 * does no I/O.
 */
@NullMarked
package dev.thaw.codec.columns.convert;

import org.jspecify.annotations.NullMarked;
