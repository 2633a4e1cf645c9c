package dev.thaw.storage.replay.load;

import dev.thaw.codec.format.PayloadFormat;
import java.util.List;
import java.util.OptionalInt;

/** How one side of a record turned out to be rebuilt. */
public record PayloadEncoding(
    PayloadFormat format, OptionalInt schemaId, List<String> columns, List<String> notes) {
  @Override
  public String toString() {
    return "%s%s from %s"
        .formatted(
            format,
            schemaId.orElse(0) > 0 ? " (schema %d)".formatted(schemaId.getAsInt()) : "",
            columns.size() > 8 ? columns.size() + " columns" : String.join(", ", columns));
  }
}
