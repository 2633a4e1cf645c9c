package dev.thaw.codec.framing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.format.FramedBody;
import dev.thaw.codec.format.SchemaId;
import dev.thaw.codec.value.BadRecordException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads an eight-byte id from a header, or a prefix of a 0 and an id of four or eight bytes. */
final class ApicurioFraming {
  private static final byte[] JSON_ENCODING = "JSON".getBytes(UTF_8);

  final String globalId;
  final String contentId;
  final String artifactId;
  final String encoding;
  final String message;

  ApicurioFraming(String side) {
    String start = "apicurio." + side;
    globalId = start + ".globalId";
    contentId = start + ".contentId";
    artifactId = start + ".artifactId";
    encoding = start + ".encoding";
    message = side.equals("key") ? "apicurio.protobuf.type.key" : "apicurio.protobuf.type";
  }

  @Nullable FramedBody inHeaders(EncodedRecord record, ByteBuffer bytes) {
    byte[] content = record.header(contentId);
    byte[] id = content != null ? content : record.header(globalId);
    if (id == null) {
      if (record.header(artifactId) != null) {
        throw new BadRecordException("its headers name an Apicurio artifact, but no id");
      }
      return null;
    }
    long number = id.length == Long.BYTES ? ByteBuffer.wrap(id).getLong() : -1;
    if (number < 0) {
      throw new BadRecordException(
          "the header %s is no schema id".formatted(content != null ? contentId : globalId));
    } else if (Arrays.equals(record.header(encoding), JSON_ENCODING)) {
      throw new BadRecordException("in Avro's JSON encoding, which needs `format: json`");
    }
    byte[] name = record.header(message);
    return new FramedBody(
        (content != null ? SchemaId.Kind.CONTENT_ID : SchemaId.Kind.GLOBAL_ID).of(number),
        FramedBody.Style.APICURIO,
        bytes,
        ByteBuffer.wrap(name == null ? new byte[0] : name));
  }

  /** Ids count up from 1, so four more zeros can only be the start of an eight-byte id. */
  static @Nullable FramedBody inPrefix(ByteBuffer bytes, ApicurioIds ids) {
    if (bytes.remaining() <= Integer.BYTES || bytes.get() != 0) {
      return null;
    }
    long number = bytes.getInt();
    boolean isLong = number == 0 && bytes.remaining() >= Integer.BYTES;
    if (isLong) {
      number = Integer.toUnsignedLong(bytes.getInt());
    }
    boolean isGlobal = ids == ApicurioIds.GLOBAL || (ids == ApicurioIds.BY_SIZE && isLong);
    SchemaId.Kind kind = isGlobal ? SchemaId.Kind.GLOBAL_ID : SchemaId.Kind.CONTENT_ID;
    return number < 0 ? null : new FramedBody(kind.of(number), FramedBody.Style.APICURIO, bytes);
  }
}
