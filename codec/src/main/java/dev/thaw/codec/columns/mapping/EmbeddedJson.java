package dev.thaw.codec.columns.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the JSON that a string holds, as MongoDB's documents come. For one thread. */
final class EmbeddedJson {
  /** Many columns read from the same string, one after another. */
  private String lastText = "";

  private @Nullable Object lastValue;

  /**
   * Null unless the text is a JSON object or array, and {@link InvalidValue} if it only starts as
   * one.
   */
  @Nullable Object parse(String text) {
    if (!text.equals(lastText)) {
      String start = text.stripLeading();
      try {
        lastValue =
            start.startsWith("{") || start.startsWith("[")
                ? JsonReader.parse(ByteBuffer.wrap(text.getBytes(UTF_8)))
                : null;
      } catch (BadRecordException e) {
        lastValue = new InvalidValue("its path goes into a string: " + e.reason());
      }
      lastText = text;
    }
    return lastValue;
  }
}
