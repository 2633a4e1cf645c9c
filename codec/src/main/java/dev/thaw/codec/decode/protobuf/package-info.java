/**
 * Reads Protobuf messages with readers compiled from the writer's .proto text. Start at {@link
 * dev.thaw.codec.decode.protobuf.ProtobufReader}. This package uses no registry and no table.
 */
@NullMarked
package dev.thaw.codec.decode.protobuf;

import org.jspecify.annotations.NullMarked;
