package dev.thaw.app.config;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.storage.replay.settings.RebuildSettings;
import dev.thaw.storage.replay.settings.RebuildSettings.PayloadRule;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Reads a topic's {@code rebuild:}. */
final class RebuildSection {
  private RebuildSection() {}

  static RebuildSettings read(YamlValue rebuild, boolean hasRegistry) {
    YamlBlock block = rebuild.mapping("key", "value");
    return new RebuildSettings(
        block.get("key").map(key -> part(key, hasRegistry)),
        block.get("value").map(value -> part(value, hasRegistry)));
  }

  /** Returns the columns that the block names for the key. */
  static List<String> keyColumns(YamlValue rebuild) {
    return read(rebuild, true).key().map(PayloadRule::columns).orElse(List.of());
  }

  /** Reads a format, a list of columns, or a block that can have both. */
  private static PayloadRule part(YamlValue value, boolean hasRegistry) {
    PayloadRule part;
    if (value.isBlock()) {
      part = part(value.mapping("format", "columns", "subject", "schema-id", "message", "prefix"));
    } else if (value.isList()) {
      part =
          new PayloadRule(
              Optional.empty(),
              Optional.empty(),
              OptionalInt.empty(),
              Optional.empty(),
              columns(value),
              true);
    } else {
      part = PayloadRule.of(format(value));
    }
    if (!hasRegistry
        && (part.format().filter(PayloadFormat::hasSchema).isPresent()
            || part.subject().isPresent())) {
      throw value.error("needs `schema-registry` to be set");
    }
    return part;
  }

  private static PayloadRule part(YamlBlock block) {
    Optional<PayloadFormat> format =
        block.get("format").map(value -> value.choice(PayloadFormat.class));
    if (format.filter(PayloadFormat::hasSchema).isEmpty()) {
      block.refuse(
          List.of("schema-id", "prefix"), "needs `format` to be avro, protobuf or json-schema");
    }
    if (!format.equals(Optional.of(PayloadFormat.PROTOBUF))) {
      block.refuse("message", "goes only with `format: protobuf`");
    }
    return new PayloadRule(
        format,
        block.get("subject").map(YamlValue::text),
        block.get(
            "schema-id",
            id -> OptionalInt.of((int) id.count(1, Integer.MAX_VALUE)),
            OptionalInt.empty()),
        block.get("message").map(YamlValue::text),
        block.get("columns", RebuildSection::columns, List.of()),
        block.get("prefix", YamlValue::flag, true));
  }

  private static PayloadFormat format(YamlValue value) {
    try {
      return value.choice(PayloadFormat.class);
    } catch (ConfigException noFormat) {
      String formats =
          Stream.of(PayloadFormat.values()).map(PayloadFormat::toString).collect(joining(", "));
      throw value.expected("a format (%s) or a list of columns, such as [id]".formatted(formats));
    }
  }

  static List<String> columns(YamlValue value) {
    return value.commaSeparated().stream().map(YamlValue::text).toList();
  }
}
