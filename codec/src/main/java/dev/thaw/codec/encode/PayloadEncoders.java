package dev.thaw.codec.encode;

import dev.thaw.codec.RegistryUnavailableException;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.MismatchException;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.json.PlainJson;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.value.BadRecordException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.apache.iceberg.types.Type;

/**
 * Makes the encoder for a column's type and a format. All matching of columns to a schema happens
 * here, once, so a schema that no row could fit is refused before any row is read.
 *
 * <p>It is thread-safe. Its methods may wait for the registry, and throw {@link
 * RegistryUnavailableException} while the registry is down.
 */
public final class PayloadEncoders {
  private final SchemaRegistry registry;
  private final boolean mayRegister;

  /** Without {@code mayRegister}, a schema that the registry lacks gets a note and the id 0. */
  public PayloadEncoders(SchemaRegistry registry, boolean mayRegister) {
    this.registry = registry;
    this.mayRegister = mayRegister;
  }

  /**
   * Returns the format of the subject's latest schema, or empty without a subject or a registry.
   *
   * @throws RebuildException if that schema is of an unknown type, or lacks a reference
   */
  public Optional<PayloadFormat> formatOf(String subject) {
    try {
      return registry.hasConfluentIds()
          ? registry.latest(subject).map(latest -> latest.schema().format())
          : Optional.empty();
    } catch (BadRecordException e) {
      String problem = "subject %s has no usable schema: %s".formatted(subject, e.reason());
      throw RebuildException.of(new MismatchException(problem, "format", "subject"), subject);
    }
  }

  /**
   * Chooses the schema once: the encoder ignores the subject's later versions.
   *
   * @param column names the value in messages. Empty for a struct made of top-level columns.
   * @throws RebuildException if the type cannot be written as the settings ask
   */
  public PayloadEncoder create(EncoderSettings settings, String column, Type type) {
    try {
      SourceColumn source = SourceColumn.of(column, type);
      return switch (settings.format()) {
        case BYTES -> plain(settings, SingleColumn.bytes(source));
        case STRING -> plain(settings, SingleColumn.text(source));
        case JSON -> plain(settings, PlainJson.body(PlainJson.of(source)));
        case AVRO, PROTOBUF, JSON_SCHEMA ->
            new SchemaChoice(registry, settings, source).encoder(mayRegister);
      };
    } catch (MismatchException e) {
      throw RebuildException.of(e, settings.subject());
    }
  }

  private static PayloadEncoder plain(EncoderSettings settings, BodyWriter body) {
    return new PayloadEncoder(settings, OptionalInt.empty(), body, List.of());
  }
}
