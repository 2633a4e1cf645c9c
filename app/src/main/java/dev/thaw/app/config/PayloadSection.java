package dev.thaw.app.config;

import dev.thaw.codec.SchemaReaders;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.SchemaHints;
import dev.thaw.codec.value.BadRecordException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads a topic's {@code key:} or {@code value:}. */
final class PayloadSection {
  private PayloadSection() {}

  static PayloadSettings read(YamlBlock entry, String key, boolean hasRegistry) {
    YamlValue value = entry.get(key).orElse(null);
    if (value == null) {
      return PayloadSettings.of(PayloadFormat.BYTES);
    }
    PayloadSettings settings =
        value.isBlock() ? ofBlock(value) : PayloadSettings.of(value.choice(PayloadFormat.class));
    if (settings.usesRegistry() && !hasRegistry) {
      throw value.error(
          "needs `schema-registry` to be set, or `{format: %s, schema-file: FILE}`"
              .formatted(settings.format()));
    }
    return settings;
  }

  private static PayloadSettings ofBlock(YamlValue value) {
    YamlBlock block =
        value.mapping(
            "format",
            "other-fields",
            "schema-file",
            "import-paths",
            "subject",
            "prefix",
            "message");
    PayloadFormat format = block.require("format").choice(PayloadFormat.class);
    Optional<YamlValue> file = block.get("schema-file");
    refuseWhatDoesNotApply(block, format, file.isPresent());
    Optional<String> text = file.map(YamlValue::fileText);
    PayloadSettings settings =
        new PayloadSettings(
            format,
            text,
            block.get("other-fields").map(YamlValue::flag),
            new SchemaHints(
                file.map(named -> SchemaImports.of(named, format, block.get("import-paths")))
                    .orElse(Map.of()),
                block.get("subject").map(YamlValue::text),
                block.get("message").map(YamlValue::text),
                block.get("prefix", YamlValue::flag, true)));
    file.ifPresent(named -> check(named, settings));
    return settings;
  }

  private static void refuseWhatDoesNotApply(
      YamlBlock block, PayloadFormat format, boolean hasFile) {
    for (String key : List.of("schema-file", "subject", "prefix")) {
      if (!format.hasSchema() && block.get(key).isPresent()) {
        block.refuse(key, "goes only with `format: avro`, `protobuf` or `json-schema`");
      } else if (hasFile && !key.equals("schema-file")) {
        block.refuse(key, "does not go with `schema-file`, which is for records without an id");
      }
    }
    if (format != PayloadFormat.PROTOBUF) {
      block.refuse("message", "goes only with `format: protobuf`");
    }
    if (format != PayloadFormat.PROTOBUF || !hasFile) {
      block.refuse("import-paths", "goes only with a `schema-file` of `format: protobuf`");
    }
  }

  private static void check(YamlValue file, PayloadSettings settings) {
    try {
      SchemaReaders.shapeOfFile(settings.fileSchema().orElseThrow());
    } catch (BadRecordException e) {
      throw file.error("cannot be used: " + e.reason());
    } catch (RuntimeException | StackOverflowError e) {
      // Each parser throws several kinds of exception for a bad schema.
      String kind =
          switch (settings.format()) {
            case PROTOBUF -> "a Protobuf schema whose imports are all in `import-paths`";
            case JSON_SCHEMA -> "a JSON Schema";
            default -> "an Avro schema";
          };
      throw file.error(
          "is not %s: %s"
              .formatted(kind, String.valueOf(e.getMessage()).lines().findFirst().orElse("")));
    }
  }
}
