package dev.thaw.codec.registry;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import java.util.Map;

/**
 * A registry's answer to a query.
 *
 * @param context empty for the default context, and for a registry without contexts
 */
public record FoundSchema(WriterSchema schema, String context) {
  /** Confluent and Glue use the same names for the {@code type}. */
  static WriterSchema ofType(String type, String text, Map<String, String> references, String id) {
    PayloadFormat format =
        switch (type) {
          case "AVRO" -> PayloadFormat.AVRO;
          case "PROTOBUF" -> PayloadFormat.PROTOBUF;
          case "JSON" -> PayloadFormat.JSON_SCHEMA;
          default -> throw new BadRecordException("schema %s is of an unknown type".formatted(id));
        };
    return new WriterSchema(format, text, references);
  }
}
