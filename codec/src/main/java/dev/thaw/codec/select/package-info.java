/**
 * Strips a value down to some of its fields, in the value's own format. Start at {@link
 * dev.thaw.codec.select.ValuePruner}. This package uses no registry and no table.
 */
@NullMarked
package dev.thaw.codec.select;

import org.jspecify.annotations.NullMarked;
