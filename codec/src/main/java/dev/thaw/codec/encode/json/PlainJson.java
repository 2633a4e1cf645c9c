package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.thaw.codec.encode.binding.BodyWriter;
import dev.thaw.codec.encode.binding.PlainText;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import dev.thaw.codec.encode.binding.UntypedValues;
import dev.thaw.codec.value.JsonNumber;
import dev.thaw.codec.value.StructValue;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes columns as JSON where no schema says how. Unlike {@code ValueText}, it writes primitives
 * as {@link PlainText}, so that every JVM rebuilds the same bytes.
 */
public final class PlainJson {
  private static final JsonFactory FACTORY =
      JsonFactory.builder().enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8).build();

  private PlainJson() {}

  public static JsonWriter of(SourceColumn source) {
    return switch (source.type().typeId()) {
      case STRUCT -> object(source.members());
      case LIST -> array(of(source.element())::writeOrNull);
      case MAP -> map(source.key(), of(source.value())::writeOrNull);
      case VARIANT -> (value, json) -> untyped(UntypedValues.open(value), json);
      default -> PlainJson::primitive;
    };
  }

  /** Writes what a list or a map holds, which may be null. */
  interface Element {
    void write(@Nullable Object value, JsonGenerator json) throws IOException;
  }

  static JsonWriter array(Element element) {
    return (value, json) -> {
      json.writeStartArray();
      for (Object item : (List<?>) value) {
        element.write(item, json);
      }
      json.writeEndArray();
    };
  }

  static JsonWriter map(SourceColumn keys, Element element) {
    boolean isPrimitive = keys.type().isPrimitiveType();
    JsonWriter nested = of(keys);
    return (value, json) -> {
      json.writeStartObject();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        Object key = entry.getKey();
        json.writeFieldName(isPrimitive ? PlainText.of(key) : text(nested, key));
        element.write(entry.getValue(), json);
      }
      json.writeEndObject();
    };
  }

  public static BodyWriter body(JsonWriter writer) {
    return (value, out) -> {
      try (JsonGenerator json = FACTORY.createGenerator(out)) {
        writer.write(value, json);
      }
    };
  }

  public static String text(JsonWriter writer, Object value) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator json = FACTORY.createGenerator(text)) {
      writer.write(value, json);
    }
    return text.toString();
  }

  static void untyped(@Nullable Object value, JsonGenerator json) throws IOException {
    if (value == null) {
      json.writeNull();
    } else if (value instanceof StructValue struct) {
      json.writeStartObject();
      for (int i = 0; i < struct.size(); i++) {
        json.writeFieldName(struct.name(i));
        untyped(struct.value(i), json);
      }
      json.writeEndObject();
    } else if (value instanceof List) {
      array(PlainJson::untyped).write(value, json);
    } else {
      primitive(value, json);
    }
  }

  private static JsonWriter object(List<StructMember> members) {
    List<SerializedString> names =
        members.stream().map(member -> new SerializedString(member.name())).toList();
    List<JsonWriter> writers = members.stream().map(member -> of(member.source())).toList();
    return (value, json) -> {
      json.writeStartObject();
      for (int i = 0; i < names.size(); i++) {
        json.writeFieldName(names.get(i));
        writers.get(i).writeOrNull(members.get(i).get(value), json);
      }
      json.writeEndObject();
    };
  }

  private static void primitive(Object value, JsonGenerator json) throws IOException {
    if (value instanceof Long || value instanceof Integer) {
      json.writeNumber(((Number) value).longValue());
    } else if (value instanceof Boolean flag) {
      json.writeBoolean(flag);
    } else if (value instanceof BigDecimal
        || value instanceof JsonNumber
        || (value instanceof Number number && Double.isFinite(number.doubleValue()))) {
      json.writeNumber(PlainText.of(value));
    } else {
      json.writeString(PlainText.of(value));
    }
  }
}
