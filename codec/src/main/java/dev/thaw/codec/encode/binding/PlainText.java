package dev.thaw.codec.encode.binding;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.thaw.codec.value.ValueText;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.apache.iceberg.util.ByteBuffers;

/** Writes a primitive as text that depends on neither the JVM nor the data file's format. */
public final class PlainText {
  private PlainText() {}

  public static String of(Object value) {
    if (value instanceof String text) {
      return text;
    } else if (value instanceof Double number) {
      // The JDK's own digits changed in version 19.
      return NumberOutput.toString(number, true);
    } else if (value instanceof Float number) {
      return NumberOutput.toString(number, true);
    } else if (value instanceof OffsetDateTime time) {
      return ValueText.of(time.withOffsetSameInstant(ZoneOffset.UTC));
    }
    return ValueText.of(value instanceof byte[] fixed ? ByteBuffer.wrap(fixed) : value);
  }

  /** Returns the bytes of a binary or a fixed value, perhaps as the value's own array. */
  public static byte[] bytesOf(Object value) {
    return value instanceof byte[] fixed ? fixed : ByteBuffers.toByteArray((ByteBuffer) value);
  }
}
