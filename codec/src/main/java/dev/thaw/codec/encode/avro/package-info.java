/**
 * Writes columns as an Avro schema asks, and derives such a schema. Start at {@link AvroPlan}. It
 * knows neither the registry nor the table.
 */
@NullMarked
package dev.thaw.codec.encode.avro;

import org.jspecify.annotations.NullMarked;
