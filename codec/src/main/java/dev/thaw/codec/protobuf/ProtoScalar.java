package dev.thaw.codec.protobuf;

import static com.google.protobuf.WireFormat.WIRETYPE_FIXED32;
import static com.google.protobuf.WireFormat.WIRETYPE_FIXED64;
import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;
import static com.google.protobuf.WireFormat.WIRETYPE_VARINT;

import com.google.protobuf.CodedInputStream;
import com.squareup.wire.schema.internal.parser.EnumConstantElement;
import com.squareup.wire.schema.internal.parser.EnumElement;
import dev.thaw.codec.format.Unrolling;
import dev.thaw.codec.value.Shape;
import dev.thaw.codec.value.Utf8;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * A scalar or an enum.
 *
 * @param zero the value that proto3 does not write
 */
record ProtoScalar(Shape.Scalar scalar, int wireType, Object zero, Read read) implements ProtoType {
  private static final Shape.Scalar UINT64 = Shape.decimal(20, 0);

  /** A string that need not be UTF-8, so one that is not leaves the rest of its record valid. */
  static final ProtoScalar UNVERIFIED_STRING =
      new ProtoScalar(
          Shape.STRING,
          WIRETYPE_LENGTH_DELIMITED,
          "",
          in -> {
            byte[] bytes = in.readByteArray();
            return Utf8.decode(bytes, 0, bytes.length);
          });

  interface Read {
    Object from(CodedInputStream in) throws IOException;
  }

  static Optional<ProtoScalar> named(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "bool" ->
              new ProtoScalar(Shape.BOOLEAN, WIRETYPE_VARINT, false, CodedInputStream::readBool);
          case "int32" ->
              new ProtoScalar(Shape.INT, WIRETYPE_VARINT, 0, CodedInputStream::readInt32);
          case "sint32" ->
              new ProtoScalar(Shape.INT, WIRETYPE_VARINT, 0, CodedInputStream::readSInt32);
          case "sfixed32" ->
              new ProtoScalar(Shape.INT, WIRETYPE_FIXED32, 0, CodedInputStream::readSFixed32);
          case "uint32" ->
              new ProtoScalar(
                  Shape.LONG, WIRETYPE_VARINT, 0L, in -> Integer.toUnsignedLong(in.readUInt32()));
          case "fixed32" ->
              new ProtoScalar(
                  Shape.LONG, WIRETYPE_FIXED32, 0L, in -> Integer.toUnsignedLong(in.readFixed32()));
          case "int64" ->
              new ProtoScalar(Shape.LONG, WIRETYPE_VARINT, 0L, CodedInputStream::readInt64);
          case "sint64" ->
              new ProtoScalar(Shape.LONG, WIRETYPE_VARINT, 0L, CodedInputStream::readSInt64);
          case "sfixed64" ->
              new ProtoScalar(Shape.LONG, WIRETYPE_FIXED64, 0L, CodedInputStream::readSFixed64);
          case "uint64" ->
              new ProtoScalar(
                  UINT64, WIRETYPE_VARINT, BigDecimal.ZERO, in -> unsigned(in.readUInt64()));
          case "fixed64" ->
              new ProtoScalar(
                  UINT64, WIRETYPE_FIXED64, BigDecimal.ZERO, in -> unsigned(in.readFixed64()));
          case "float" ->
              new ProtoScalar(Shape.FLOAT, WIRETYPE_FIXED32, 0f, CodedInputStream::readFloat);
          case "double" ->
              new ProtoScalar(Shape.DOUBLE, WIRETYPE_FIXED64, 0d, CodedInputStream::readDouble);
          case "string" ->
              new ProtoScalar(
                  Shape.STRING,
                  WIRETYPE_LENGTH_DELIMITED,
                  "",
                  CodedInputStream::readStringRequireUtf8);
          case "bytes" ->
              new ProtoScalar(
                  Shape.BINARY,
                  WIRETYPE_LENGTH_DELIMITED,
                  ByteBuffer.allocate(0),
                  in -> ByteBuffer.wrap(in.readByteArray()));
          default -> null;
        });
  }

  /** A number that the enum does not name is kept as its digits. */
  static ProtoScalar of(EnumElement element) {
    Map<Integer, String> names = new HashMap<>();
    for (EnumConstantElement constant : element.getConstants()) {
      names.putIfAbsent(constant.getTag(), constant.getName());
    }
    return new ProtoScalar(
        Shape.STRING,
        WIRETYPE_VARINT,
        names.getOrDefault(0, "0"),
        in -> {
          int number = in.readEnum();
          String name = names.get(number);
          return name != null ? name : Integer.toString(number);
        });
  }

  @Override
  public Shape shape(Unrolling unrolling) {
    return scalar;
  }

  private static BigDecimal unsigned(long value) {
    return value >= 0 ? BigDecimal.valueOf(value) : new BigDecimal(Long.toUnsignedString(value));
  }
}
