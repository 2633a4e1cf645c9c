package dev.thaw.codec.columns.mapping;

import org.jspecify.annotations.Nullable;

/** Receives a record's value for each source of a column. */
public interface SourceValues {
  /** {@code isInferred} is true if the value is JSON without a schema. */
  void put(String source, @Nullable Object value, boolean isInferred);
}
