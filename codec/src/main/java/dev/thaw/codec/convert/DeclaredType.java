package dev.thaw.codec.convert;

import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** The type that the config gives a field, and how that field is written. */
public record DeclaredType(Type.PrimitiveType type, TimeFormat times) {
  /**
   * A value of the type, null or {@link Invalid}. {@code whole} is the key or value that it is part
   * of.
   */
  public @Nullable Object cast(Object found, @Nullable Object whole) {
    return Cast.to(type, found, times);
  }
}
