package dev.thaw.codec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.codec.avro.AvroReader;
import dev.thaw.codec.format.Decoded;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.Format;
import dev.thaw.codec.format.PayloadSettings;
import dev.thaw.codec.format.Reader;
import dev.thaw.codec.format.WriterSchema;
import dev.thaw.codec.json.JsonReader;
import dev.thaw.codec.json.JsonSchemaReader;
import dev.thaw.codec.mapping.FieldPath.Root;
import dev.thaw.codec.protobuf.ProtobufReader;
import dev.thaw.codec.table.KeptSchema;
import dev.thaw.codec.value.BadRecordException;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Utf8;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decodes a topic's keys, or its values, in the format that its config names. */
final class PayloadDecoder {
  private static final Logger LOG = LoggerFactory.getLogger(PayloadDecoder.class);
  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final long MAX_COMPILED_CHARS = 8 << 20;

  private record Compiled(Reader reader, int size) {}

  private final Root root;
  private final Format format;
  private final String fileId;
  private final Optional<WriterSchema> file;
  private final WriterSchemas schemas;
  private final Reader json = new JsonReader();
  private final Cache<String, Compiled> byFingerprint =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_COMPILED_CHARS)
          .weigher((String fingerprint, Compiled compiled) -> compiled.size())
          .build();

  PayloadDecoder(Root root, PayloadSettings settings, WriterSchemas schemas) {
    this.root = root;
    format = settings.format();
    fileId = root + "-file";
    file = settings.schemaFile().map(text -> new WriterSchema(format, text, Map.of()));
    this.schemas = schemas;
  }

  /** What is known of its shape without a record. */
  Shape knownShape() {
    return format == Format.STRING
        ? Shape.STRING
        : file.map(schema -> AvroReader.plain(schema.text()).shape()).orElse(Shape.NOTHING);
  }

  /**
   * Leaves the buffer as it is.
   *
   * @throws BadRecordException with a reason that says whether it is about the key or the value
   */
  Payload decode(EncodedRecord record) {
    ByteBuffer bytes = root == Root.KEY ? record.key() : record.value();
    Instant archivedAt = record.archivedAt();
    if (bytes == null || format == Format.BYTES) {
      return Payload.ABSENT;
    }
    ByteBuffer own =
        bytes.hasArray()
            ? bytes.slice()
            : ByteBuffer.allocate(bytes.remaining()).put(bytes.duplicate()).flip();
    try {
      if (format == Format.STRING) {
        return new Payload(
            new Decoded(
                Shape.STRING, Utf8.require(own.array(), own.arrayOffset(), own.remaining())),
            null);
      } else if (format == Format.JSON) {
        return new Payload(guarded(json, own), null);
      }
      return file.isPresent() ? unframed(own, file.get(), archivedAt) : framed(own, archivedAt);
    } catch (BadRecordException e) {
      throw new BadRecordException(root + ": " + e.reason());
    }
  }

  private Payload framed(ByteBuffer bytes, Instant archivedAt) {
    int id = bytes.remaining() >= HEADER_BYTES && bytes.get() == 0 ? bytes.getInt() : -1;
    if (id < 0) {
      throw new BadRecordException("not in the schema registry's wire format");
    }
    String name = String.valueOf(id);
    WriterSchema schema = schemas.ofOldRow(name, archivedAt).orElseGet(() -> schemas.current(id));
    if (schema.format() != format) {
      throw new BadRecordException(
          "schema %d is %s, not %s".formatted(id, schema.format(), format));
    }
    return read(bytes, name, schema, archivedAt);
  }

  private Payload unframed(ByteBuffer bytes, WriterSchema configured, Instant archivedAt) {
    WriterSchema schema = schemas.ofOldRow(fileId, archivedAt).orElse(configured);
    try {
      return read(bytes.duplicate(), fileId, schema, archivedAt);
    } catch (BadRecordException e) {
      if (schema.fingerprint().equals(configured.fingerprint())) {
        throw e;
      }
      // Its producer changed before the file did. Other rows of that time still need the kept one.
      return read(bytes, fileId, configured, Instant.now());
    }
  }

  private Payload read(ByteBuffer bytes, String id, WriterSchema schema, Instant archivedAt) {
    Compiled compiled =
        byFingerprint.get(
            schema.fingerprint(),
            unused -> new Compiled(compile(id, schema), 4096 + schema.size()));
    return new Payload(guarded(compiled.reader(), bytes), new KeptSchema(id, schema, archivedAt));
  }

  /** Readers do no I/O, so the same bytes would fail again, and hold up their topic for ever. */
  private static Decoded guarded(Reader reader, ByteBuffer bytes) {
    try {
      return reader.read(bytes);
    } catch (BadRecordException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new BadRecordException("the decoder failed with " + e.getClass().getSimpleName());
    }
  }

  private Reader compile(String id, WriterSchema schema) {
    try {
      return switch (format) {
        case PROTOBUF -> new ProtobufReader(schema);
        case JSON_SCHEMA -> new JsonSchemaReader(schema);
        default -> file.isPresent() ? AvroReader.plain(schema.text()) : AvroReader.framed(schema);
      };
    } catch (RuntimeException | StackOverflowError e) {
      // Schema parsers recurse without a limit, and each has exceptions of its own.
      LOG.warn(
          "Cannot use {} schema {}, so its records get no typed columns: {}",
          format,
          id,
          e.toString());
      return bytes -> {
        throw new BadRecordException("schema %s cannot be used. The log says why".formatted(id));
      };
    }
  }
}
