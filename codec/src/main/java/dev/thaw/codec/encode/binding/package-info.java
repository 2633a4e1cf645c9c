/**
 * What the encoders of all formats share: {@link RecordBinder} matches columns to a schema's
 * fields, and {@link ColumnCast} converts their values. It does no I/O.
 */
@NullMarked
package dev.thaw.codec.encode.binding;

import org.jspecify.annotations.NullMarked;
