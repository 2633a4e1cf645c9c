package dev.thaw.codec.framing;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.value.BadRecordException;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads a 0 and a four-byte id, or a 1 and a GUID, from either a header or a prefix. */
final class ConfluentFraming {
  final String header;

  ConfluentFraming(String side) {
    header = "__%s_schema_id".formatted(side);
  }

  @Nullable FramedBody inHeaders(EncodedRecord record, ByteBuffer bytes) {
    byte[] found = record.header(header);
    if (found == null) {
      return null;
    }
    ByteBuffer rest = ByteBuffer.wrap(found);
    SchemaId id = takeId(rest);
    if (id == null) {
      throw new BadRecordException("the header %s is no schema id".formatted(header));
    }
    return new FramedBody(id, FramedBody.Style.CONFLUENT_HEADER, bytes, rest);
  }

  static @Nullable FramedBody inPrefix(ByteBuffer bytes) {
    SchemaId id = takeId(bytes);
    return id == null ? null : new FramedBody(id, FramedBody.Style.CONFLUENT_PREFIX, bytes);
  }

  private static @Nullable SchemaId takeId(ByteBuffer bytes) {
    int version = bytes.hasRemaining() ? bytes.get() : -1;
    if (version == 0 && bytes.remaining() >= Integer.BYTES) {
      int id = bytes.getInt();
      return id < 0 ? null : SchemaId.Kind.NUMBER.of(id);
    } else if (version == 1 && bytes.remaining() >= 2 * Long.BYTES) {
      return SchemaId.Kind.GUID.of(new UUID(bytes.getLong(), bytes.getLong()));
    }
    return null;
  }
}
