/**
 * The columns as every format sees them: how their names match a schema's fields, and how their
 * values convert. It does no I/O.
 */
@NullMarked
package dev.thaw.codec.encode.binding;

import org.jspecify.annotations.NullMarked;
