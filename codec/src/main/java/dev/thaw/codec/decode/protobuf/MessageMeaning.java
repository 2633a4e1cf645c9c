package dev.thaw.codec.decode.protobuf;

import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.DecodeBudget;
import dev.thaw.codec.value.StructValue;
import dev.thaw.codec.value.ValueShape;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a message stands for, where that is not simply its fields. */
interface MessageMeaning {
  /** The {@code fields} supply the shape that an ordinary message would have. */
  ValueShape shape(Supplier<ValueShape> fields, ShapeUnroller unroller);

  @Nullable Object of(StructValue message, DecodeBudget budget);
}
