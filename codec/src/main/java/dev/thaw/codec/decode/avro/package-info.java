/**
 * Reads Avro's binary encoding, with a plan compiled once for each writer schema. It knows neither
 * the registry nor the table.
 */
@NullMarked
package dev.thaw.codec.decode.avro;

import org.jspecify.annotations.NullMarked;
