/**
 * Reads JSON with or without a JSON Schema. Start at {@link dev.thaw.codec.decode.json.JsonReader}.
 * This package uses no registry and no table, and never fetches what a schema refers to.
 */
@NullMarked
package dev.thaw.codec.decode.json;

import org.jspecify.annotations.NullMarked;
