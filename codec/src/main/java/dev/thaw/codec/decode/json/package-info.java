/**
 * Reads JSON, and finds its shape from its values or from a JSON Schema. It knows neither the
 * registry nor the table, and never fetches what a schema refers to.
 */
@NullMarked
package dev.thaw.codec.decode.json;

import org.jspecify.annotations.NullMarked;
