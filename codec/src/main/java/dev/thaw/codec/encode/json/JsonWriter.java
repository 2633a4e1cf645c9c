package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.thaw.codec.encode.binding.BodyWriter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Writes the values of one column as JSON. */
@FunctionalInterface
public interface JsonWriter {
  JsonFactory FACTORY =
      JsonFactory.builder().enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8).build();

  void write(Object value, JsonGenerator json) throws IOException;

  default void writeOrNull(@Nullable Object value, JsonGenerator json) throws IOException {
    if (value == null) {
      json.writeNull();
    } else {
      write(value, json);
    }
  }

  default BodyWriter body() {
    return (value, out) -> {
      try (JsonGenerator json = FACTORY.createGenerator(out)) {
        write(value, json);
      }
    };
  }
}
