package dev.thaw.proxy.config;

import dev.thaw.codec.avro.AvroReader;
import dev.thaw.codec.format.Format;
import dev.thaw.codec.format.PayloadSettings;

/** Reads a topic's {@code key:} or {@code value:}. */
final class PayloadSection {
  private PayloadSection() {}

  static PayloadSettings read(Mapping entry, String key, boolean hasRegistry) {
    Value value = entry.get(key).orElse(null);
    if (value == null) {
      return PayloadSettings.of(Format.BYTES);
    }
    PayloadSettings settings =
        value.isBlock()
            ? payload(value.mapping("format", "schema-file", "other-fields"))
            : PayloadSettings.of(value.choice(Format.class));
    if (settings.usesRegistry() && !hasRegistry) {
      throw value.error(
          "needs `schema-registry` to be set"
              + (settings.format() == Format.AVRO
                  ? ", or `{format: avro, schema-file: FILE}`"
                  : ""));
    }
    return settings;
  }

  private static PayloadSettings payload(Mapping block) {
    Format format = block.require("format").choice(Format.class);
    return new PayloadSettings(
        format,
        block.get("schema-file").map(file -> schemaFile(file, format)),
        block.get("other-fields").map(Value::flag));
  }

  private static String schemaFile(Value file, Format format) {
    if (format != Format.AVRO) {
      throw file.error("goes only with `format: avro`");
    }
    String text = file.fileText();
    try {
      AvroReader.plain(text);
      return text;
    } catch (RuntimeException e) {
      // Avro has no one exception for a bad schema.
      throw file.error(
          "is not an Avro schema: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
  }
}
