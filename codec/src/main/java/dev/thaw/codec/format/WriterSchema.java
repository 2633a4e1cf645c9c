package dev.thaw.codec.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** A schema's text, and the text of every schema that it refers to. Immutable. */
public final class WriterSchema {
  private final PayloadFormat format;
  private final String text;
  private final Map<String, String> references;
  private final Optional<String> message;
  private final String fingerprint;

  /** {@code references} has each schema by its name, after those that it refers to. */
  public WriterSchema(PayloadFormat format, String text, Map<String, String> references) {
    this(format, text, references, Optional.empty());
  }

  public WriterSchema(
      PayloadFormat format, String text, Map<String, String> references, Optional<String> message) {
    this.message = message;
    this.format = format;
    this.text = text;
    this.references = Collections.unmodifiableMap(new LinkedHashMap<>(references));
    String content =
        format
            + "\0"
            + text
            + "\0"
            + String.join("\0", references.values())
            + message.map(name -> "\1" + name).orElse("");
    fingerprint =
        HexFormat.of()
            .toHexDigits(UUID.nameUUIDFromBytes(content.getBytes(UTF_8)).getMostSignificantBits());
  }

  public PayloadFormat format() {
    return format;
  }

  public String text() {
    return text;
  }

  public Map<String, String> references() {
    return references;
  }

  /** The Protobuf message of records that name none, where the config chose one. */
  public Optional<String> message() {
    return message;
  }

  public WriterSchema withMessage(Optional<String> name) {
    return name.equals(message) ? this : new WriterSchema(format, text, references, name);
  }

  /** Tells apart the schemas that different registries gave one id. */
  public String fingerprint() {
    return fingerprint;
  }

  /** Returns the number of characters, including the references. */
  public int size() {
    return text.length() + references.values().stream().mapToInt(String::length).sum();
  }
}
