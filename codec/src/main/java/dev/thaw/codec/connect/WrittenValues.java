package dev.thaw.codec.connect;

import dev.thaw.codec.value.InvalidValue;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HexFormat;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Takes Connect's own types from any format: bytes may be base64, and integers of any width. */
public final class WrittenValues {
  public static final InvalidValue WRONG_TYPE =
      new InvalidValue("not of the type that its schema says");

  private static final InvalidValue NOT_BASE64 = new InvalidValue("not base64");

  private WrittenValues() {}

  public static boolean isInteger(@Nullable Object value) {
    return value instanceof Long || value instanceof Integer;
  }

  /** Applies the function to an integer. Anything else gives an {@link InvalidValue}. */
  public static Object withInteger(Object value, LongFunction<Object> function) {
    return isInteger(value) ? function.apply(((Number) value).longValue()) : WRONG_TYPE;
  }

  /** Applies the function to bytes or base64. Anything else gives an {@link InvalidValue}. */
  public static Object withBytes(@Nullable Object value, Function<byte[], Object> function) {
    if (value instanceof ByteBuffer bytes) {
      return function.apply(ByteBuffers.toByteArray(bytes));
    } else if (!(value instanceof String)) {
      return WRONG_TYPE;
    }
    byte[] bytes = base64((String) value);
    return bytes == null ? NOT_BASE64 : function.apply(bytes);
  }

  /** Decodes either base64 alphabet, or returns null. */
  public static byte @Nullable [] base64(String text) {
    boolean isUrlSafe = text.indexOf('-') >= 0 || text.indexOf('_') >= 0;
    try {
      return (isUrlSafe ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(text);
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  /** Decodes hexadecimal digits, or returns an {@link InvalidValue}. */
  public static Object hex(Object value) {
    try {
      return value instanceof String text
          ? ByteBuffer.wrap(HexFormat.of().parseHex(text))
          : WRONG_TYPE;
    } catch (IllegalArgumentException e) {
      return new InvalidValue("not hexadecimal");
    }
  }

  /** Reads the names that converters write for NaN and the infinities, or returns null. */
  public static @Nullable Double notFinite(Object value) {
    return switch (value instanceof String text ? text : "") {
      case "NaN", "NAN" -> Double.NaN;
      case "Infinity", "POSITIVE_INFINITY" -> Double.POSITIVE_INFINITY;
      case "-Infinity", "NEGATIVE_INFINITY" -> Double.NEGATIVE_INFINITY;
      default -> null;
    };
  }
}
