package dev.thaw.codec.columns.mapping;

import org.jspecify.annotations.Nullable;

/** Takes what a record has for each source of a column. */
public interface SourceValues {
  /** {@code isInferred} if the value is JSON without a schema. */
  void put(String source, @Nullable Object value, boolean isInferred);
}
