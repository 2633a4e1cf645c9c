package dev.thaw.codec.table;

import dev.thaw.codec.value.DeclaredValue;
import dev.thaw.codec.value.Shape;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds a declared type, which may be that of a list's elements. */
final class DeclaredShapes {
  private DeclaredShapes() {}

  static boolean isDeclared(Shape shape) {
    return shape instanceof Shape.ListOf list
        ? isDeclared(list.element())
        : shape instanceof Shape.Declared;
  }

  static Optional<Shape> shapeOf(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return first(list).map(Shape::listOf);
    }
    return value instanceof DeclaredValue declared
        ? Optional.of(new Shape.Declared(declared.type()))
        : Optional.empty();
  }

  static Optional<Shape> first(List<?> values) {
    return values.stream().flatMap(value -> shapeOf(value).stream()).findFirst();
  }
}
