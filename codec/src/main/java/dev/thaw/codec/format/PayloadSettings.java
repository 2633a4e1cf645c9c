package dev.thaw.codec.format;

import java.util.Optional;

/**
 * How to read a topic's keys, or its values.
 *
 * @param schemaFile the text of a schema, for bytes that carry no schema id
 * @param otherFields whether all fields get columns even though mapped columns read some; absent if
 *     the config does not say
 */
public record PayloadSettings(
    PayloadFormat format,
    Optional<String> schemaFile,
    Optional<Boolean> otherFields,
    SchemaHints hints) {
  public PayloadSettings(
      PayloadFormat format, Optional<String> schemaFile, Optional<Boolean> otherFields) {
    this(format, schemaFile, otherFields, SchemaHints.NONE);
  }

  public static PayloadSettings of(PayloadFormat format) {
    return new PayloadSettings(format, Optional.empty(), Optional.empty());
  }

  public boolean isTyped() {
    return format != PayloadFormat.BYTES;
  }

  public boolean usesRegistry() {
    return format.hasSchema() && schemaFile.isEmpty();
  }

  /** Returns the schema file with its imports. */
  public Optional<WriterSchema> fileSchema() {
    return schemaFile.map(text -> new WriterSchema(format, text, hints.imports(), hints.message()));
  }
}
