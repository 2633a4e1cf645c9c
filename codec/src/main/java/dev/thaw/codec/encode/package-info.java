/**
 * Rebuilds a key or a value from columns, for tables that kept no bytes. Start at {@link
 * PayloadEncoders}. It may ask the registry and register a schema there, and touches no table.
 */
@NullMarked
package dev.thaw.codec.encode;

import org.jspecify.annotations.NullMarked;
