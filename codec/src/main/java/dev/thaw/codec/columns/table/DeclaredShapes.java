package dev.thaw.codec.columns.table;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.ValueShape;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds a declared type, which may be that of a list's elements. */
final class DeclaredShapes {
  private DeclaredShapes() {}

  static boolean isDeclared(ValueShape shape) {
    return shape instanceof ValueShape.ListOf list
        ? isDeclared(list.element())
        : shape instanceof ValueShape.Declared;
  }

  static Optional<ValueShape> shapeOf(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return first(list).map(ValueShape::listOf);
    }
    return value instanceof DeclaredValue declared
        ? Optional.of(new ValueShape.Declared(declared.type()))
        : Optional.empty();
  }

  static Optional<ValueShape> first(List<?> values) {
    return values.stream().flatMap(value -> shapeOf(value).stream()).findFirst();
  }
}
