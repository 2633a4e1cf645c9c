/**
 * Writes columns as a Protobuf message, and derives a .proto file for them. It knows neither the
 * registry nor the table.
 */
@NullMarked
package dev.thaw.codec.encode.protobuf;

import org.jspecify.annotations.NullMarked;
