package dev.thaw.codec.decode.protobuf;

import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a message stands for, where that is not simply its fields. */
interface MessageMeaning {
  /** {@code fields} gives the shape that it would have as an ordinary message. */
  ValueShape shape(Supplier<ValueShape> fields, ShapeUnroller unrolling);

  @Nullable Object of(StructValue message, DecodeBudget budget);
}
