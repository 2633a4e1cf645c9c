package dev.thaw.codec.registry;

import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.value.BadRecordException;

/**
 * Everything that an id's meaning depends on, which makes it the key for caching the answer.
 *
 * @param format assumed if the registry does not state the schema's format
 */
public record SchemaQuery(SchemaId id, QualifiedSubject subject, PayloadFormat format) {
  BadRecordException notFound() {
    return new BadRecordException("the registry has no schema " + id);
  }

  /** Returns the error for an id that belongs to another kind of registry. */
  BadRecordException wrongRegistry() {
    return new BadRecordException(
        switch (id.kind()) {
          case GLUE_VERSION -> "in AWS Glue's framing, which needs `schema-registry.glue`";
          case GLOBAL_ID, CONTENT_ID ->
              "in Apicurio's framing, which needs the URL of Apicurio's own API";
          default -> "not in AWS Glue's framing";
        });
  }
}
