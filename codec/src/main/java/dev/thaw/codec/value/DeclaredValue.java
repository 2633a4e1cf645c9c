package dev.thaw.codec.value;

import org.jspecify.annotations.Nullable;

/**
 * The value of a field whose type the config gives.
 *
 * @param cast a value of that type, or {@link InvalidValue}
 * @param found what the record has, for the columns that the field had before
 */
public record DeclaredValue(ValueShape.Scalar type, @Nullable Object cast, Object found) {}
