/**
 * Reads Protobuf messages, with a plan compiled once from each writer's .proto text. It knows
 * neither the registry nor the table.
 */
@NullMarked
package dev.thaw.codec.decode.protobuf;

import org.jspecify.annotations.NullMarked;
