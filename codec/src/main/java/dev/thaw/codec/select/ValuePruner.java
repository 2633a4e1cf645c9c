package dev.thaw.codec.select;

import dev.thaw.codec.form.node.ByteBuilder;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Writes the selected fields of values that share a format and a schema. For one thread. */
public interface ValuePruner {
  /**
   * The body must have an array, and must have been decoded without an error. That has checked its
   * syntax, lengths and depth, which a pruner relies on.
   *
   * @throws BadRecordException if the value has no fields to choose from
   */
  void prune(ByteBuffer body, ByteBuilder out);

  /** Returns the schema of what it writes, or empty if that needs no new one. */
  default Optional<WriterSchema> newSchema() {
    return Optional.empty();
  }

  static BadRecordException noFields() {
    return new BadRecordException("the value has no fields");
  }
}
