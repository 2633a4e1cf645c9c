package dev.thaw.storage.replay.load;

import dev.thaw.codec.encode.EncoderSettings;
import java.util.List;
import java.util.OptionalInt;

/** How a key or a value is rebuilt. It is in cache keys, so it holds all that decides the bytes. */
public record PayloadEncoding(
    EncoderSettings settings, OptionalInt schemaId, List<String> columns, List<String> notes) {
  @Override
  public String toString() {
    return "%s%s from %s"
        .formatted(
            settings.format(),
            schemaId.orElse(0) > 0 ? " (schema %d)".formatted(schemaId.getAsInt()) : "",
            columns.size() > 8 ? columns.size() + " columns" : String.join(", ", columns));
  }
}
