package dev.thaw.proxy.config;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.format.Format;
import dev.thaw.storage.rebuild.RebuildSettings;
import dev.thaw.storage.rebuild.RebuildSettings.Part;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Reads a topic's {@code rebuild:}. */
final class RebuildSection {
  private RebuildSection() {}

  static RebuildSettings read(Value rebuild, boolean hasRegistry) {
    Mapping block = rebuild.mapping("key", "value");
    return new RebuildSettings(
        block.get("key").map(key -> part(key, hasRegistry)),
        block.get("value").map(value -> part(value, hasRegistry)));
  }

  /** A format, a list of columns, or a block that can have both. */
  private static Part part(Value value, boolean hasRegistry) {
    Part part;
    if (value.isBlock()) {
      part = part(value.mapping("format", "columns", "subject", "schema-id", "message", "prefix"));
    } else if (value.isList()) {
      part =
          new Part(
              Optional.empty(),
              Optional.empty(),
              OptionalInt.empty(),
              Optional.empty(),
              columns(value),
              true);
    } else {
      part = Part.of(format(value));
    }
    if (!hasRegistry
        && (part.format().filter(Format::hasSchema).isPresent() || part.subject().isPresent())) {
      throw value.error("needs `schema-registry` to be set");
    }
    return part;
  }

  private static Part part(Mapping block) {
    Optional<Format> format = block.get("format").map(value -> value.choice(Format.class));
    if (format.filter(Format::hasSchema).isEmpty()) {
      Stream.of("schema-id", "prefix")
          .forEach(key -> block.refuse(key, "needs `format` to be avro, protobuf or json-schema"));
    }
    if (!format.equals(Optional.of(Format.PROTOBUF))) {
      block.refuse("message", "goes only with `format: protobuf`");
    }
    return new Part(
        format,
        block.get("subject").map(Value::text),
        block
            .get("schema-id")
            .map(id -> OptionalInt.of((int) id.count(1, Integer.MAX_VALUE)))
            .orElse(OptionalInt.empty()),
        block.get("message").map(Value::text),
        block.get("columns").map(RebuildSection::columns).orElse(List.of()),
        block.get("prefix").map(Value::flag).orElse(true));
  }

  private static Format format(Value value) {
    try {
      return value.choice(Format.class);
    } catch (ConfigException noFormat) {
      throw value.expected(
          "a format (%s) or a list of columns, such as [id]"
              .formatted(
                  Arrays.stream(Format.values()).map(Format::toString).collect(joining(", "))));
    }
  }

  private static List<String> columns(Value value) {
    return value.commaSeparated().stream().map(Value::text).toList();
  }
}
