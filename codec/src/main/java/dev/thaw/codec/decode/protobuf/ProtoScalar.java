package dev.thaw.codec.decode.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.StrictUtf8;
import dev.thaw.codec.value.ValueShape;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A scalar or an enum.
 *
 * @param name the scalar type, or {@code enum}
 * @param symbols the names of an enum, by number
 * @param zero the value that proto3 does not write
 */
public record ProtoScalar(
    String name,
    Map<Integer, String> symbols,
    ValueShape.Scalar scalar,
    int wireType,
    Object zero,
    Read read)
    implements ProtoType {
  private static final ValueShape.Scalar UINT64 = ValueShape.decimal(20, 0);

  /** A string that need not be UTF-8. Other bytes make only this field invalid. */
  static final ProtoScalar UNVERIFIED_STRING =
      scalar(
          "string",
          ValueShape.STRING,
          "",
          in -> {
            byte[] bytes = in.readByteArray();
            return StrictUtf8.decode(bytes, 0, bytes.length);
          });

  /** Reads one value, after its tag. */
  public interface Read {
    Object from(CodedInputStream in) throws IOException;
  }

  public static Optional<ProtoScalar> named(String name) {
    return Optional.ofNullable(
        switch (name) {
          case "bool" -> scalar(name, ValueShape.BOOLEAN, false, CodedInputStream::readBool);
          case "int32" -> scalar(name, ValueShape.INT, 0, CodedInputStream::readInt32);
          case "sint32" -> scalar(name, ValueShape.INT, 0, CodedInputStream::readSInt32);
          case "sfixed32" -> scalar(name, ValueShape.INT, 0, CodedInputStream::readSFixed32);
          case "uint32" ->
              scalar(name, ValueShape.LONG, 0L, in -> Integer.toUnsignedLong(in.readUInt32()));
          case "fixed32" ->
              scalar(name, ValueShape.LONG, 0L, in -> Integer.toUnsignedLong(in.readFixed32()));
          case "int64" -> scalar(name, ValueShape.LONG, 0L, CodedInputStream::readInt64);
          case "sint64" -> scalar(name, ValueShape.LONG, 0L, CodedInputStream::readSInt64);
          case "sfixed64" -> scalar(name, ValueShape.LONG, 0L, CodedInputStream::readSFixed64);
          case "uint64" -> scalar(name, UINT64, BigDecimal.ZERO, in -> unsigned(in.readUInt64()));
          case "fixed64" -> scalar(name, UINT64, BigDecimal.ZERO, in -> unsigned(in.readFixed64()));
          case "float" -> scalar(name, ValueShape.FLOAT, 0f, CodedInputStream::readFloat);
          case "double" -> scalar(name, ValueShape.DOUBLE, 0d, CodedInputStream::readDouble);
          case "string" ->
              scalar(name, ValueShape.STRING, "", CodedInputStream::readStringRequireUtf8);
          case "bytes" ->
              scalar(
                  name,
                  ValueShape.BINARY,
                  ByteBuffer.allocate(0),
                  in -> ByteBuffer.wrap(in.readByteArray()));
          default -> null;
        });
  }

  private static ProtoScalar scalar(String name, ValueShape.Scalar shape, Object zero, Read read) {
    int wireType = WireFormat.FieldType.valueOf(name.toUpperCase(Locale.ROOT)).getWireType();
    return new ProtoScalar(name, Map.of(), shape, wireType, zero, read);
  }

  /** A number that the enum does not name is kept as its digits. */
  static ProtoScalar of(ProtoFile.EnumType type) {
    Map<Integer, String> names = new HashMap<>();
    type.constants().forEach((name, number) -> names.putIfAbsent(number, name));
    return new ProtoScalar(
        "enum",
        names,
        ValueShape.STRING,
        WireFormat.WIRETYPE_VARINT,
        names.getOrDefault(0, "0"),
        in -> {
          int number = in.readEnum();
          String name = names.get(number);
          return name != null ? name : Integer.toString(number);
        });
  }

  @Override
  public ValueShape shape(ShapeUnroller unroller) {
    return scalar;
  }

  private static BigDecimal unsigned(long value) {
    return value >= 0 ? BigDecimal.valueOf(value) : new BigDecimal(Long.toUnsignedString(value));
  }
}
