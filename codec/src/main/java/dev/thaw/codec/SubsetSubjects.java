package dev.thaw.codec;

import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.framing.SchemaPrefixes;
import dev.thaw.codec.registry.SchemaRefusedException;
import java.util.OptionalInt;

/**
 * Registers the schemas of a filtered topic's values. Writers' versions are met in any order, so
 * the topic's subject may refuse one as incompatible. That one gets a subject of its own.
 */
final class SubsetSubjects {
  private final String topic;
  private final SchemaRegistry registry;

  SubsetSubjects(String topic, SchemaRegistry registry) {
    this.topic = topic;
    this.registry = registry;
  }

  /** Throws unless the consumers of such a frame would understand an id from {@link #idOf}. */
  void requireIdFor(FramedBody frame) {
    if (!registry.hasConfluentIds()
        || (frame.id().kind() == SchemaId.Kind.GLOBAL_ID && !SchemaPrefixes.isInHeaders(frame))) {
      throw new IllegalStateException(
          ("the selected fields of topic %s need a schema of their own, which Thaw cannot register"
                  + " with AWS Glue or for Apicurio's global ids. Select kafka_value, or use"
                  + " content ids or Confluent's API")
              .formatted(topic));
    }
  }

  /** Looks in both subjects first, so that all replicas use the id that the first one got. */
  int idOf(WriterSchema schema) {
    String shared = topic + "-value";
    String own = shared + "-" + schema.fingerprint();
    OptionalInt known = registry.idOf(shared, schema);
    return known.orElseGet(
        () -> registry.idOf(own, schema).orElseGet(() -> register(shared, own, schema)));
  }

  private int register(String shared, String own, WriterSchema schema) {
    try {
      return registry.register(shared, schema);
    } catch (SchemaRefusedException ofShared) {
      try {
        return registry.register(own, schema);
      } catch (SchemaRefusedException e) {
        throw new IllegalStateException(
            ("the registry refuses the schema of the selected fields of topic %s: %s. Let Thaw"
                    + " write to the subjects whose names start with %s")
                .formatted(topic, e.getMessage(), shared),
            e);
      }
    }
  }
}
