/**
 * Reads Avro's binary encoding with readers compiled from the writer's schema. Start at {@link
 * dev.thaw.codec.decode.avro.AvroReader}. This package uses no registry and no table.
 */
@NullMarked
package dev.thaw.codec.decode.avro;

import org.jspecify.annotations.NullMarked;
