package dev.thaw.codec.value;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Reads decimals from their unscaled digits, as Avro, Protobuf and Kafka Connect write them. */
public final class DecimalBytes {
  public static final InvalidValue NOT_A_DECIMAL = new InvalidValue("not a decimal");

  /** This is far more than any column holds. Arithmetic on a megabyte would take minutes. */
  private static final int MAX_BYTES = 256;

  private DecimalBytes() {}

  /** Reads big-endian two's complement as a {@link BigDecimal}, or an {@link InvalidValue}. */
  public static Object of(byte[] unscaled, int scale) {
    return unscaled.length == 0 || unscaled.length > MAX_BYTES
        ? NOT_A_DECIMAL
        : new BigDecimal(new BigInteger(unscaled), scale);
  }

  /** Spells out a decimal that fits no decimal column. An {@link InvalidValue} is kept. */
  public static Object asText(Object decimal) {
    return decimal instanceof InvalidValue ? decimal : ValueText.of(decimal);
  }
}
