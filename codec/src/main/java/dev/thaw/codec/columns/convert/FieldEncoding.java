package dev.thaw.codec.columns.convert;

import dev.thaw.codec.connect.BitString;
import dev.thaw.codec.connect.ConnectDecimals;
import dev.thaw.codec.connect.ConnectTimes;
import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.connect.IntervalSeconds;
import dev.thaw.codec.connect.WrittenValues;
import dev.thaw.codec.value.InvalidValue;
import dev.thaw.codec.value.StrictUtf8;
import dev.thaw.codec.value.TimeValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/**
 * A {@code format} that names one of the ways in which Kafka Connect and Debezium write values. A
 * value that its schema has already decoded is left unchanged.
 */
public final class FieldEncoding {
  public static final String WORDS =
      "base64, hex, text, bits(N), interval, time-ms, time-us or time-ns";

  private static final Pattern BITS = Pattern.compile("bits\\((\\d{1,4})\\)");

  private final UnaryOperator<Object> decode;

  private FieldEncoding(UnaryOperator<Object> decode) {
    this.decode = decode;
  }

  /**
   * Returns empty if the word is none of {@link #WORDS}.
   *
   * @throws IllegalArgumentException if the encoding cannot give a value of the type
   */
  public static Optional<FieldEncoding> named(String word, Type.PrimitiveType type) {
    Matcher bits = BITS.matcher(word);
    if (bits.matches()) {
      int length = Integer.parseInt(bits.group(1));
      return of(value -> bits(value, length), type, "string", "int", "long", "decimal");
    }
    return switch (word) {
      case "base64" ->
          of(value -> base64(value, type), type, "decimal", "int", "long", "binary", "string");
      case "hex" -> of(FieldEncoding::hex, type, "binary");
      case "text" -> of(value -> value, type, "decimal", "binary");
      case "interval" -> of(FieldEncoding::seconds, type, "decimal", "double");
      case "time-ms" -> time(ConnectTimes.MILLIS, type);
      case "time-us" -> time(ConnectTimes.MICROS, type);
      case "time-ns" -> time(TimeValues.NANOS_PER_SECOND, type);
      default -> Optional.empty();
    };
  }

  Object decode(Object value) {
    return value instanceof InvalidValue ? value : decode.apply(value);
  }

  /** A decimal gets the declared scale, since its bytes hold none. */
  static Object base64(Object value, Type.PrimitiveType type) {
    if (ConnectDecimals.isVariableScale(value)) {
      return ConnectDecimals.ofVariableScale(value);
    } else if (type.typeId() == TypeID.BINARY) {
      return ConnectType.BYTES.meaning().apply(value);
    } else if (type.typeId() == TypeID.STRING) {
      return WrittenValues.withBytes(value, bytes -> StrictUtf8.decode(bytes, 0, bytes.length));
    }
    return ConnectDecimals.of(
        value, type instanceof Types.DecimalType decimal ? decimal.scale() : 0);
  }

  private static Optional<FieldEncoding> of(
      UnaryOperator<Object> decode, Type.PrimitiveType type, String... suited) {
    if (!List.of(suited).contains(type.toString().replaceFirst("\\(.*", ""))) {
      throw new IllegalArgumentException("needs one of these types: " + String.join(", ", suited));
    }
    return Optional.of(new FieldEncoding(decode));
  }

  private static Optional<FieldEncoding> time(long perSecond, Type.PrimitiveType type) {
    return of(
        value ->
            value instanceof Number count && WrittenValues.isInteger(count)
                ? ConnectTimes.time(count.longValue(), perSecond)
                : value,
        type,
        "time",
        "string");
  }

  private static Object bits(Object value, int length) {
    return value instanceof BitString ? value : BitString.of(value, length);
  }

  private static Object hex(Object value) {
    return value instanceof ByteBuffer ? value : WrittenValues.hex(value);
  }

  private static Object seconds(Object value) {
    return value instanceof BigDecimal seconds && seconds.scale() > 0
        ? value
        : IntervalSeconds.of(value);
  }
}
