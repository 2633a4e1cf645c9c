/**
 * Decoded values, whatever their format: Iceberg's generic scalars, lists, maps, and the few kinds
 * defined here. Start at {@link dev.thaw.codec.value.ValueShape}. This package uses no other of
 * Thaw's, and does no I/O.
 */
@NullMarked
package dev.thaw.codec.value;

import org.jspecify.annotations.NullMarked;
