package dev.thaw.codec.encode.protobuf;

import static com.google.protobuf.WireFormat.WIRETYPE_FIXED32;
import static com.google.protobuf.WireFormat.WIRETYPE_FIXED64;
import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Writes the values of one column as one Protobuf type.
 *
 * @param encode gives the bytes of a length-delimited type, and the bits of any other as a Long
 */
record WireValue(int wireType, Function<Object, Object> encode) {
  private static final int BUFFER_BYTES = 64;

  interface Content {
    void write(CodedOutputStream out) throws IOException;
  }

  static WireValue number(int wireType, ToLongFunction<Object> bits) {
    return new WireValue(wireType, bits::applyAsLong);
  }

  static WireValue delimited(Function<Object, byte[]> bytes) {
    return new WireValue(WIRETYPE_LENGTH_DELIMITED, bytes::apply);
  }

  /** Buffers content that must be preceded by its length. */
  static byte[] bytesOf(Content content) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      CodedOutputStream out = CodedOutputStream.newInstance(bytes, BUFFER_BYTES);
      content.write(out);
      out.flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** Whether proto3 omits the value from a field without presence. */
  static boolean isZero(Object encoded) {
    return encoded instanceof byte[] bytes ? bytes.length == 0 : (Long) encoded == 0;
  }

  /** Writes a message between two tags, as an edition may require. */
  WireValue asGroup() {
    return new WireValue(WireFormat.WIRETYPE_START_GROUP, encode);
  }

  WireValue after(Function<Object, Object> first) {
    return new WireValue(wireType, encode.compose(first));
  }

  void write(int field, Object encoded, CodedOutputStream out) throws IOException {
    out.writeTag(field, wireType);
    writeWithoutTag(encoded, out);
    if (wireType == WireFormat.WIRETYPE_START_GROUP) {
      out.writeTag(field, WireFormat.WIRETYPE_END_GROUP);
    }
  }

  void writeWithoutTag(Object encoded, CodedOutputStream out) throws IOException {
    switch (wireType) {
      case WIRETYPE_LENGTH_DELIMITED -> out.writeByteArrayNoTag((byte[]) encoded);
      case WireFormat.WIRETYPE_START_GROUP -> out.writeRawBytes((byte[]) encoded);
      case WIRETYPE_FIXED32 -> out.writeFixed32NoTag(((Long) encoded).intValue());
      case WIRETYPE_FIXED64 -> out.writeFixed64NoTag((Long) encoded);
      default -> out.writeUInt64NoTag((Long) encoded);
    }
  }
}
