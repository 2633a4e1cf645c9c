package dev.thaw.codec.value;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Reads decimals from their unscaled digits, as Avro, Protobuf and Kafka Connect write them. */
public final class DecimalBytes {
  public static final InvalidValue NOT_A_DECIMAL = new InvalidValue("not a decimal");

  /** Far more than any column holds. Arithmetic on a megabyte of digits would take minutes. */
  private static final int MAX_BYTES = 256;

  private DecimalBytes() {}

  /** A {@link BigDecimal} from big-endian two's complement, or {@link InvalidValue}. */
  public static Object of(byte[] unscaled, int scale) {
    return unscaled.length == 0 || unscaled.length > MAX_BYTES
        ? NOT_A_DECIMAL
        : new BigDecimal(new BigInteger(unscaled), scale);
  }

  /** For a decimal that no decimal column suits. {@link InvalidValue} stays as it is. */
  public static Object asText(Object decimal) {
    return decimal instanceof InvalidValue ? decimal : ValueText.of(decimal);
  }
}
