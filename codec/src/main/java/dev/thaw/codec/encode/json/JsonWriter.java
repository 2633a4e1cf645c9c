package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes the values of one column as JSON. */
@FunctionalInterface
public interface JsonWriter {

  void write(Object value, JsonGenerator json) throws IOException;

  default void writeOrNull(@Nullable Object value, JsonGenerator json) throws IOException {
    if (value == null) {
      json.writeNull();
    } else {
      write(value, json);
    }
  }
}
