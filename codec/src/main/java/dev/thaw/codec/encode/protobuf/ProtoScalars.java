package dev.thaw.codec.encode.protobuf;

import static com.google.protobuf.WireFormat.WIRETYPE_FIXED32;
import static com.google.protobuf.WireFormat.WIRETYPE_FIXED64;
import static com.google.protobuf.WireFormat.WIRETYPE_VARINT;
import static dev.thaw.codec.encode.protobuf.WireValue.delimited;
import static dev.thaw.codec.encode.protobuf.WireValue.number;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedOutputStream;
import dev.thaw.codec.decode.protobuf.ProtoFile;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.SourceColumn;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type.TypeID;

/** Writers for Protobuf's scalars and enums. */
final class ProtoScalars {
  private static final Pattern SCALAR =
      Pattern.compile("bool|float|double|string|bytes|([su]?int|s?fixed)(32|64)");
  private static final long MAX_UINT32 = 0xFFFFFFFFL;

  private ProtoScalars() {}

  static boolean isScalar(String type) {
    return SCALAR.matcher(type).matches();
  }

  static WireValue named(String type, SourceColumn source) {
    ColumnCast to = new ColumnCast(source, type);
    return switch (type) {
      case "bool" -> {
        Predicate<Object> flag = to.toBoolean();
        yield number(WIRETYPE_VARINT, value -> flag.test(value) ? 1 : 0);
      }
      case "int32" -> number(WIRETYPE_VARINT, to.toInt());
      case "int64" -> number(WIRETYPE_VARINT, to.toLong());
      case "sint32" -> zigzag(to.toInt());
      case "sint64" -> zigzag(to.toLong());
      case "sfixed32" -> number(WIRETYPE_FIXED32, to.toInt());
      case "sfixed64" -> number(WIRETYPE_FIXED64, to.toLong());
      case "uint32" -> number(WIRETYPE_VARINT, unsigned32(to));
      case "fixed32" -> number(WIRETYPE_FIXED32, unsigned32(to));
      case "uint64" -> number(WIRETYPE_VARINT, unsigned64(to));
      case "fixed64" -> number(WIRETYPE_FIXED64, unsigned64(to));
      case "float" -> {
        Function<Object, Float> single = to.toFloat();
        yield number(WIRETYPE_FIXED32, value -> Float.floatToIntBits(single.apply(value)));
      }
      case "double" -> {
        ToDoubleFunction<Object> wide = to.toDouble();
        yield number(WIRETYPE_FIXED64, value -> Double.doubleToLongBits(wide.applyAsDouble(value)));
      }
      case "string" -> delimited(to.toText().andThen(text -> text.getBytes(UTF_8)));
      case "bytes" -> delimited(to.toBytes());
      default -> throw new IllegalArgumentException(type + " is no scalar");
    };
  }

  /** Takes a constant's name or a number. Typed columns keep a number without a name as digits. */
  static WireValue of(ProtoFile.EnumType type, SourceColumn source) {
    ColumnCast to = new ColumnCast(source, "enum " + type.simpleName());
    to.expect(TypeID.STRING, TypeID.BINARY, TypeID.INTEGER, TypeID.LONG);
    Function<Object, String> names = to.toText();

    return number(
        WIRETYPE_VARINT,
        value -> {
          String name = names.apply(value);
          Integer number = type.constants().get(name);
          try {
            return number != null ? number : Integer.parseInt(name);
          } catch (NumberFormatException e) {
            throw to.wrongValue();
          }
        });
  }

  /** For a number that fits in 32 bits, 64-bit zigzag gives the same bytes. */
  private static WireValue zigzag(ToLongFunction<Object> whole) {
    return number(
        WIRETYPE_VARINT, value -> CodedOutputStream.encodeZigZag64(whole.applyAsLong(value)));
  }

  /** A column of the field's width holds the raw bits, so large numbers are negative there. */
  private static ToLongFunction<Object> unsigned32(ColumnCast to) {
    return to.source().is(TypeID.INTEGER)
        ? value -> Integer.toUnsignedLong((Integer) value)
        : to.toLong(0, MAX_UINT32);
  }

  private static ToLongFunction<Object> unsigned64(ColumnCast to) {
    if (to.source().is(TypeID.LONG)) {
      return to.toLong();
    } else if (!to.source().is(TypeID.DECIMAL, TypeID.VARIANT)) {
      return to.toLong(0, Long.MAX_VALUE);
    }
    Function<Object, BigDecimal> digits = to.toDecimal(20, 0);
    return value -> {
      BigInteger number = digits.apply(value).toBigInteger();
      to.check(number.signum() >= 0 && number.bitLength() <= Long.SIZE);
      return number.longValue();
    };
  }
}
