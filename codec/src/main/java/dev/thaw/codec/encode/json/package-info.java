/**
 * Writes columns as JSON, without a schema ({@link PlainJson}) or as a JSON Schema asks ({@link
 * JsonSchemaPlan}), and derives such a schema. It knows neither the registry nor the table.
 */
@NullMarked
package dev.thaw.codec.encode.json;

import org.jspecify.annotations.NullMarked;
