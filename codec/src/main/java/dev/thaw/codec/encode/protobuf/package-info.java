/**
 * Writes columns as a Protobuf message, and derives a .proto file for them. Start at {@link
 * dev.thaw.codec.encode.protobuf.ProtoPlan}. This package uses no registry and no table.
 */
@NullMarked
package dev.thaw.codec.encode.protobuf;

import org.jspecify.annotations.NullMarked;
