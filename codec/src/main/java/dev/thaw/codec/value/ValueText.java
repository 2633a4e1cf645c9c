package dev.thaw.codec.value;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * Writes any value as a string: a scalar as people write it, and the rest as JSON. A {@link
 * LogicalValue} keeps its written form, so that a string column holds one form in all its rows.
 */
public final class ValueText {
  private static final int MAX_CHARS = 16 << 20;
  private static final int MAX_PLAIN_SCALE = 1000;
  private static final JsonFactory JSON = new JsonFactory();

  /** The width is fixed, so that these strings sort as their times do. */
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("HH:mm:ss.SSSSSS", Locale.ROOT);

  private ValueText() {}

  public static String of(Object value) {
    if (value instanceof LogicalValue logical) {
      return of(logical.written());
    } else if (!(value instanceof StructValue || value instanceof List || value instanceof Map)) {
      return scalar(value);
    }
    StringWriter text = new StringWriter();
    try (JsonGenerator json = JSON.createGenerator(text)) {
      write(value, json, text.getBuffer());
    } catch (IOException e) {
      throw new BadRecordException("a value cannot be written as JSON");
    }
    return text.toString();
  }

  private static String scalar(Object value) {
    if (value instanceof JsonNumber number) {
      return number.text();
    } else if (value instanceof BigDecimal decimal
        && Math.abs((long) decimal.scale()) <= MAX_PLAIN_SCALE) {
      return decimal.toPlainString();
    } else if (value instanceof ByteBuffer bytes) {
      return Base64.getEncoder().encodeToString(ByteBuffers.toByteArray(bytes));
    } else if (value instanceof LocalTime time) {
      return TIME.format(time);
    } else if (value instanceof LocalDateTime time) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
    } else if (value instanceof OffsetDateTime time) {
      return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
    }
    return value.toString();
  }

  private static void write(@Nullable Object value, JsonGenerator json, CharSequence written)
      throws IOException {
    // A schema's names take no room in a record, so its JSON can be far larger than its bytes.
    if (written.length() > MAX_CHARS) {
      throw new BadRecordException("a value's JSON has more than " + MAX_CHARS + " characters");
    }
    if (value == null || value instanceof InvalidValue) {
      json.writeNull();
    } else if (value instanceof LogicalValue logical) {
      write(logical.written(), json, written);
    } else if (value instanceof StructValue struct) {
      json.writeStartObject();
      for (int i = 0; i < struct.size(); i++) {
        json.writeFieldName(struct.name(i));
        write(struct.value(i), json, written);
      }
      json.writeEndObject();
    } else if (value instanceof Map<?, ?> map) {
      json.writeStartObject();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        json.writeFieldName(scalar(entry.getKey()));
        write(entry.getValue(), json, written);
      }
      json.writeEndObject();
    } else if (value instanceof List<?> list) {
      json.writeStartArray();
      for (Object element : list) {
        write(element, json, written);
      }
      json.writeEndArray();
    } else if (isLiteral(value)) {
      json.writeRawValue(scalar(value));
    } else {
      json.writeString(scalar(value));
    }
  }

  private static boolean isLiteral(Object value) {
    return value instanceof Boolean
        || value instanceof JsonNumber
        || value instanceof BigDecimal
        || (value instanceof Number number && Double.isFinite(number.doubleValue()));
  }
}
