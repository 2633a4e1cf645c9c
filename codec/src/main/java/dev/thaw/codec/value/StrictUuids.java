package dev.thaw.codec.value;

import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.regex.Pattern;

/** Reads UUIDs. The JDK's parser would also take, and alter, text such as {@code 1-2-3-4-5}. */
public final class StrictUuids {
  private static final InvalidValue NOT_A_UUID = new InvalidValue("not a UUID");
  private static final Pattern CANONICAL =
      Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private StrictUuids() {}

  /** Reads a {@link UUID} from text or from 16 bytes, or returns an {@link InvalidValue}. */
  public static Object of(Object value) {
    if (value instanceof String text && CANONICAL.matcher(text).matches()) {
      return UUID.fromString(text);
    }
    if (value instanceof ByteBuffer bytes && bytes.remaining() == 16) {
      return new UUID(bytes.getLong(bytes.position()), bytes.getLong(bytes.position() + 8));
    }
    return value instanceof UUID ? value : NOT_A_UUID;
  }
}
