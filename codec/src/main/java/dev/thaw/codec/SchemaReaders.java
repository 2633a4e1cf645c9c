package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.decode.avro.AvroReader;
import dev.thaw.codec.decode.json.JsonSchemaReader;
import dev.thaw.codec.decode.protobuf.ProtobufReader;
import dev.thaw.codec.format.PayloadReader;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.ValueShape;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compiles writer schemas into their readers, and remembers them. */
public final class SchemaReaders {
  private static final Logger LOG = LoggerFactory.getLogger(SchemaReaders.class);
  private static final long MAX_COMPILED_CHARS = 8 << 20;

  private record Compiled(PayloadReader reader, int size) {}

  private final Cache<String, Compiled> byFingerprint =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_COMPILED_CHARS)
          .weigher((String fingerprint, Compiled compiled) -> compiled.size())
          .build();

  SchemaReaders() {}

  /**
   * Returns the shape that a schema file implies before any record is read. Throws if the schema
   * cannot read records without an id.
   */
  public static ValueShape shapeOfFile(WriterSchema schema) {
    PayloadReader reader = compile(schema);
    if (reader instanceof AvroReader avro) {
      return avro.shape();
    }
    return reader instanceof ProtobufReader protobuf ? protobuf.shape() : ValueShape.NOTHING;
  }

  /** A schema that cannot be compiled gets a reader that refuses each record. */
  PayloadReader of(String id, WriterSchema schema) {
    return byFingerprint
        .get(
            schema.fingerprint(),
            unused -> new Compiled(compileOrRefuse(id, schema), 4096 + schema.size()))
        .reader();
  }

  private static PayloadReader compileOrRefuse(String id, WriterSchema schema) {
    try {
      return compile(schema);
    } catch (RuntimeException | StackOverflowError e) {
      // Schema parsers recurse without a limit, and each has exceptions of its own.
      LOG.warn(
          "Cannot use {} schema {}, so its records get no typed columns: {}",
          schema.format(),
          id,
          e.toString());
      return frame -> {
        throw new BadRecordException("schema %s cannot be used. The log says why".formatted(id));
      };
    }
  }

  private static PayloadReader compile(WriterSchema schema) {
    return switch (schema.format()) {
      case PROTOBUF -> new ProtobufReader(schema);
      case JSON_SCHEMA -> new JsonSchemaReader(schema);
      case AVRO -> new AvroReader(schema);
      case BYTES, STRING, JSON -> throw new IllegalArgumentException("this format has no schema");
    };
  }
}
