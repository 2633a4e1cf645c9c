/**
 * The SQL conditions of {@code where}: their parser, and what they mean for a value or for
 * statistics. It does no I/O.
 */
@NullMarked
package dev.thaw.storage.condition;

import org.jspecify.annotations.NullMarked;
