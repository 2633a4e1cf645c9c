package dev.thaw.codec.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Reads UTF-8 strictly, since a replacement character would alter the text unseen. */
public final class StrictUtf8 {
  private StrictUtf8() {}

  /** Returns a string, or an {@link InvalidValue}. */
  public static Object decode(byte[] bytes, int offset, int length) {
    String text = new String(bytes, offset, length, UTF_8);
    if (text.indexOf('\uFFFD') < 0) {
      return text;
    }
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, offset, length)).toString();
    } catch (CharacterCodingException e) {
      return new InvalidValue("not UTF-8");
    }
  }

  public static String require(byte[] bytes, int offset, int length) {
    if (decode(bytes, offset, length) instanceof String text) {
      return text;
    }
    throw new BadRecordException("a string is not UTF-8");
  }
}
