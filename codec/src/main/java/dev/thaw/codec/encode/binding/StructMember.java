package dev.thaw.codec.encode.binding;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A field of a struct, and how to get its value from the struct. */
public record StructMember(
    String name, SourceColumn source, Function<Object, @Nullable Object> getter) {
  public @Nullable Object get(Object struct) {
    return getter.apply(struct);
  }

  public Object require(Object struct) {
    Object value = get(struct);
    if (value == null) {
      throw new MismatchException(
          source + " is null, but the record has no place for a null", "format", "columns");
    }
    return value;
  }
}
