package dev.thaw.codec.json;

import dev.thaw.codec.value.Shape;
import java.util.LinkedHashMap;
import java.util.Map;

/** Combines the shapes of a JSON Schema's branches. */
final class ShapeUnion {
  private static final Shape BIG_INTEGER = Shape.decimal(Shape.MAX_PRECISION, 0);

  private ShapeUnion() {}

  /** A shape that holds the values of both. */
  static Shape of(Shape one, Shape other) {
    if (one.equals(Shape.NOTHING) || one.equals(other)) {
      return other;
    } else if (other.equals(Shape.NOTHING)) {
      return one;
    } else if (one instanceof Shape.ListOf left && other instanceof Shape.ListOf right) {
      return Shape.listOf(of(left.element(), right.element()));
    } else if (one instanceof Shape.StructOf left && other instanceof Shape.StructOf right) {
      Map<String, Shape> fields = new LinkedHashMap<>(left.fields());
      right.fields().forEach((name, shape) -> fields.merge(name, shape, ShapeUnion::of));
      return Shape.structOf(fields);
    }
    Shape wider = one.equals(Shape.LONG) ? other : one;
    boolean widensLong =
        (one.equals(Shape.LONG) || other.equals(Shape.LONG))
            && (wider.equals(Shape.DOUBLE) || wider.equals(BIG_INTEGER));
    return widensLong ? wider : Shape.STRING;
  }
}
