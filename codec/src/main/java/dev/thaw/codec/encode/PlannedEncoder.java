package dev.thaw.codec.encode;

import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.MismatchException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;

/** Writes the registry's prefix, if any, and then what a format's plan makes of the value. */
final class PlannedEncoder implements PayloadEncoder {
  private final EncoderSettings settings;
  private final OptionalInt schemaId;
  private final BodyWriter body;
  private final List<String> notes;
  private final byte[] prefix;

  PlannedEncoder(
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

  @Override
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

  @Override
  public OptionalInt schemaId() {
    return schemaId;
  }

  @Override
  public List<String> notes() {
    return notes;
  }
}
