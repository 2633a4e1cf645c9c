package dev.thaw.codec.encode.binding;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one field's value comes from: the first of its columns that is not null.
 *
 * @param <W> a format's writer
 */
public record FieldBinding<W>(List<Option<W>> options) {
  public record Option<W>(StructMember column, W writer) {}

  public record Found<W>(Object value, W writer) {}

  public @Nullable Found<W> firstValue(Object struct) {
    for (Option<W> option : options) {
      Object value = option.column().get(struct);
      if (value != null) {
        return new Found<>(value, option.writer());
      }
    }
    return null;
  }
}
