package dev.thaw.codec.encode;

import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.MismatchException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;

/**
 * Rebuilds keys, or values, from the values of one Iceberg type: the registry's prefix, if any, and
 * then the body. The schema and the writer of each field are fixed when {@link PayloadEncoders}
 * makes the encoder, so it does no I/O and is thread-safe.
 */
public final class PayloadEncoder {

  private final EncoderSettings settings;
  private final OptionalInt schemaId;
  private final BodyWriter body;
  private final List<String> notes;
  private final byte[] prefix;

  PayloadEncoder(
      EncoderSettings settings, OptionalInt schemaId, BodyWriter body, List<String> notes) {
    this.settings = settings;
    this.schemaId = schemaId;
    this.body = body;
    this.notes = List.copyOf(notes);
    prefix =
        settings.prefix() && schemaId.isPresent()
            ? ByteBuffer.allocate(5).put((byte) 0).putInt(schemaId.getAsInt()).array()
            : new byte[0];
  }

  /**
   * Returns the same bytes for the same value, in every process.
   *
   * @param value in Iceberg's generic data model. A struct's fields are read by position.
   * @throws RebuildException if the value does not fit the schema
   */
  public byte[] encode(Object value) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(256);
    out.writeBytes(prefix);
    try {
      body.write(value, out);
    } catch (MismatchException e) {
      throw RebuildException.of(e, settings.subject());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  /** Empty for a format without a schema, and 0 for a schema that is yet to be registered. */
  public OptionalInt schemaId() {
    return schemaId;
  }

  /** What a user should know about the records, such as the columns that they lack. */
  public List<String> notes() {
    return notes;
  }
}
