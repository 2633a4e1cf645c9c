/**
 * Writes columns as JSON, plainly or as a JSON Schema asks, and derives such a schema. It knows
 * neither the registry nor the table.
 */
@NullMarked
package dev.thaw.codec.encode.json;

import org.jspecify.annotations.NullMarked;
