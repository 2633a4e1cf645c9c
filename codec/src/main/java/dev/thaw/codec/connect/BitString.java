package dev.thaw.codec.connect;

import dev.thaw.codec.value.InvalidValue;
import java.math.BigInteger;

/**
 * A value of SQL's BIT types. It is not a string, since its digits would be read as a decimal
 * number.
 *
 * @param length the minimum number of digits in its text
 */
public record BitString(BigInteger number, int length) {
  public static final int MAX_LENGTH = 65_536;

  /** Reads Debezium's little-endian bytes, or returns an {@link InvalidValue}. */
  public static Object of(Object value, int length) {
    return WrittenValues.withBytes(
        value,
        bytes -> {
          if (bytes.length > MAX_LENGTH / Byte.SIZE) {
            return new InvalidValue("more than " + MAX_LENGTH + " bits");
          }
          byte[] reversed = new byte[bytes.length];
          for (int i = 0; i < bytes.length; i++) {
            reversed[bytes.length - 1 - i] = bytes[i];
          }
          // A VARBIT without a limit has the largest int for its length.
          return new BitString(new BigInteger(1, reversed), length > MAX_LENGTH ? 0 : length);
        });
  }

  @Override
  public String toString() {
    String digits = number.toString(2);
    return "0".repeat(Math.max(0, length - digits.length())) + digits;
  }
}
