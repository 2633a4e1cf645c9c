package dev.thaw.codec.format;

import dev.thaw.codec.value.ValueShape;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Turns a schema's graph of types into a finite tree of shapes. A type inside itself, or beyond the
 * limits, becomes text.
 */
public final class ShapeUnroller {
  private static final int MAX_DEPTH = 32;

  /** A few types that each use the next twice would otherwise make millions. */
  private static final int MAX_TYPES = 5000;

  private final Set<Object> path = Collections.newSetFromMap(new IdentityHashMap<>());
  private int types;

  /** Returns the shape of a nested type, or text if the type is recursive or over the limits. */
  public ValueShape enter(Object type, Supplier<ValueShape> shape) {
    if (path.size() >= MAX_DEPTH || types >= MAX_TYPES || !path.add(type)) {
      return ValueShape.STRING;
    }
    types++;
    ValueShape result = shape.get();
    path.remove(type);
    return result;
  }
}
