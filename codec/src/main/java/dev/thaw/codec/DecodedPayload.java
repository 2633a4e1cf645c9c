package dev.thaw.codec;

import dev.thaw.codec.columns.table.KeptSchema;
import dev.thaw.codec.format.DecodedValue;
import org.jspecify.annotations.Nullable;

/**
 * A decoded key or value.
 *
 * @param writer the schema that it was read with, for the table to keep; null if it has none
 */
record DecodedPayload(DecodedValue decoded, @Nullable KeptSchema writer) {
  static final DecodedPayload ABSENT = new DecodedPayload(DecodedValue.ABSENT, null);

  @Nullable Object value() {
    return decoded.value();
  }
}
