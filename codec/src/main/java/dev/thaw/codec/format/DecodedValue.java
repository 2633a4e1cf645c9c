package dev.thaw.codec.format;

import dev.thaw.codec.value.ValueShape;
import org.jspecify.annotations.Nullable;

/**
 * A key or a value.
 *
 * @param shape what its schema promises: the same instance for each record of that schema
 */
public record DecodedValue(ValueShape shape, @Nullable Object value) {
  public static final DecodedValue ABSENT = new DecodedValue(ValueShape.NOTHING, null);
}
