package dev.thaw.codec.json;

import dev.thaw.codec.value.Shape;
import java.util.LinkedHashMap;
import java.util.Map;

/** Combines the shapes of a JSON Schema's branches. */
final class Inference {
  private static final Shape BIG_INTEGER = Shape.decimal(Shape.MAX_PRECISION, 0);

  private Inference() {}

  /**
   * A shape that holds the values of both. Structs with more than {@code maxFields} become text.
   */
  static Shape union(Shape one, Shape other, int maxFields) {
    if (one.equals(Shape.NOTHING) || one.equals(other)) {
      return other;
    } else if (other.equals(Shape.NOTHING)) {
      return one;
    } else if (one instanceof Shape.ListOf left && other instanceof Shape.ListOf right) {
      return Shape.listOf(union(left.element(), right.element(), maxFields));
    } else if (one instanceof Shape.StructOf left && other instanceof Shape.StructOf right) {
      Map<String, Shape> fields = new LinkedHashMap<>(left.fields());
      right
          .fields()
          .forEach((name, shape) -> fields.merge(name, shape, (a, b) -> union(a, b, maxFields)));
      return fields.size() > maxFields ? Shape.STRING : Shape.structOf(fields);
    }
    Shape wider = one.equals(Shape.LONG) ? other : one;
    boolean widensLong =
        (one.equals(Shape.LONG) || other.equals(Shape.LONG))
            && (wider.equals(Shape.DOUBLE) || wider.equals(BIG_INTEGER));
    return widensLong ? wider : Shape.STRING;
  }
}
