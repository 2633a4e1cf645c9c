package dev.thaw.codec.format;

import java.util.Map;
import java.util.Optional;

/**
 * The config's help in finding a record's schema.
 *
 * @param imports the files that the schema file refers to, as {@link WriterSchema#references}
 * @param subject in the registry, if not the topic's own
 * @param message which Protobuf message a record without an id is
 * @param prefix false if no record starts with an id
 */
public record SchemaHints(
    Map<String, String> imports,
    Optional<String> subject,
    Optional<String> message,
    boolean prefix) {
  public static final SchemaHints NONE =
      new SchemaHints(Map.of(), Optional.empty(), Optional.empty(), true);
}
