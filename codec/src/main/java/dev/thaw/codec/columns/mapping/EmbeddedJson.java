package dev.thaw.codec.columns.mapping;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.decode.json.JsonReader;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.InvalidValue;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Parses the JSON inside a string, which is how MongoDB's documents come. For one thread. */
public final class EmbeddedJson {
  /** The last result is kept, because many columns read from the same string in a row. */
  private String lastText = "";

  private @Nullable Object lastValue;

  /** Returns a JSON object or array, {@link InvalidValue} for a broken one, or else null. */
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
