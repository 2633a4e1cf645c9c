package dev.thaw.codec.protobuf;

import dev.thaw.codec.format.Unrolling;
import dev.thaw.codec.value.Budget;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Struct;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a message stands for, where that is not simply its fields. */
interface MessageMeaning {
  /** {@code fields} gives the shape that it would have as an ordinary message. */
  Shape shape(Supplier<Shape> fields, Unrolling unrolling);

  @Nullable Object of(Struct message, Budget budget);
}
