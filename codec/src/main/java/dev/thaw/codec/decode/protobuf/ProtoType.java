package dev.thaw.codec.decode.protobuf;

import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.ValueShape;

/** The type of a field's single value. */
sealed interface ProtoType permits ProtoScalar, ProtoMessage {
  int wireType();

  ValueShape shape(ShapeUnroller unroller);
}
