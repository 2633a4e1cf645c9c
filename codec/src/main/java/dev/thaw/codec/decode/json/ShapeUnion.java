package dev.thaw.codec.decode.json;

import dev.thaw.codec.value.ValueShape;
import java.util.LinkedHashMap;
import java.util.Map;

/** Combines the shapes of a JSON Schema's branches. */
final class ShapeUnion {
  private static final ValueShape BIG_INTEGER = ValueShape.decimal(ValueShape.MAX_PRECISION, 0);

  private ShapeUnion() {}

  /** Returns a shape that holds the values of both. */
  static ValueShape of(ValueShape one, ValueShape other) {
    if (one.equals(ValueShape.NOTHING) || one.equals(other)) {
      return other;
    } else if (other.equals(ValueShape.NOTHING)) {
      return one;
    } else if (one instanceof ValueShape.ListOf left && other instanceof ValueShape.ListOf right) {
      return ValueShape.listOf(of(left.element(), right.element()));
    } else if (one instanceof ValueShape.StructOf left
        && other instanceof ValueShape.StructOf right) {
      Map<String, ValueShape> fields = new LinkedHashMap<>(left.fields());
      right.fields().forEach((name, shape) -> fields.merge(name, shape, ShapeUnion::of));
      return ValueShape.structOf(fields);
    }
    ValueShape wider = one.equals(ValueShape.LONG) ? other : one;
    boolean widensLong =
        (one.equals(ValueShape.LONG) || other.equals(ValueShape.LONG))
            && (wider.equals(ValueShape.DOUBLE) || wider.equals(BIG_INTEGER));
    return widensLong ? wider : ValueShape.STRING;
  }
}
