package dev.thaw.codec.registry;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.value.BadRecordException;

/**
 * All that the meaning of an id depends on, and so the key under which an answer is remembered.
 *
 * @param format what the schema is taken to be where the registry does not say
 */
public record SchemaQuery(SchemaId id, QualifiedSubject subject, PayloadFormat format) {
  BadRecordException notFound() {
    return new BadRecordException("the registry has no schema " + id);
  }

  /** For an id that is some other registry's. */
  BadRecordException foreign() {
    return new BadRecordException(
        switch (id.kind()) {
          case GLUE_VERSION -> "in AWS Glue's framing, which needs `schema-registry.glue`";
          case GLOBAL_ID, CONTENT_ID ->
              "in Apicurio's framing, which needs the URL of Apicurio's own API";
          default -> "not in AWS Glue's framing";
        });
  }
}
