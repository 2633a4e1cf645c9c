package dev.thaw.sqlshell;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;
import static java.time.format.DateTimeFormatter.ISO_OFFSET_DATE_TIME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;
import org.jspecify.annotations.Nullable;

/** Writes Iceberg's values as text that {@link SqlTypes} turns back without loss. */
final class TextForm {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private TextForm() {}

  static String of(Object value) {
    if (value instanceof String text) {
      return text;
    }
    if (value instanceof ByteBuffer buffer) {
      return of(ByteBuffers.toByteArray(buffer));
    }
    if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    if (value instanceof OffsetDateTime time) {
      return ISO_OFFSET_DATE_TIME.format(time);
    }
    if (value instanceof LocalDateTime time) {
      return ISO_LOCAL_DATE_TIME.format(time);
    }
    if (value instanceof LocalTime time) {
      return ISO_LOCAL_TIME.format(time);
    }
    if (value instanceof Variant variant) {
      return variant(variant.value()).toString();
    }
    boolean isNested = value instanceof Record || value instanceof List || value instanceof Map;
    return isNested ? json(value).toString() : value.toString();
  }

  private static JsonNode json(@Nullable Object value) {
    if (value instanceof Record struct) {
      ObjectNode object = JSON.objectNode();
      for (int i = 0; i < struct.size(); i++) {
        object.set("f" + struct.struct().fields().get(i).fieldId(), json(struct.get(i)));
      }
      return object;
    }
    if (value instanceof List<?> list) {
      return JSON.arrayNode().addAll(list.stream().map(TextForm::json).toList());
    }
    if (value instanceof Map<?, ?> map) {
      ArrayNode entries = JSON.arrayNode();
      map.forEach(
          (key, element) ->
              entries.addObject().<ObjectNode>set("k", json(key)).set("v", json(element)));
      return entries;
    }
    return value == null ? JSON.nullNode() : JSON.textNode(of(value));
  }

  /** A variant stays JSON, so its numbers are numbers. */
  private static JsonNode variant(VariantValue value) {
    return switch (value.type()) {
      case OBJECT -> {
        ObjectNode object = JSON.objectNode();
        for (String name : value.asObject().fieldNames()) {
          object.set(name, variant(value.asObject().get(name)));
        }
        yield object;
      }
      case ARRAY ->
          JSON.arrayNode()
              .addAll(
                  IntStream.range(0, value.asArray().numElements())
                      .mapToObj(index -> variant(value.asArray().get(index)))
                      .toList());
      case DATE -> json(DateTimeUtil.dateFromDays((Integer) value.asPrimitive().get()));
      case TIME -> json(DateTimeUtil.timeFromMicros(count(value)));
      case TIMESTAMPTZ -> json(DateTimeUtil.timestamptzFromMicros(count(value)));
      case TIMESTAMPNTZ -> json(DateTimeUtil.timestampFromMicros(count(value)));
      case TIMESTAMPTZ_NANOS -> json(DateTimeUtil.timestamptzFromNanos(count(value)));
      case TIMESTAMPNTZ_NANOS -> json(DateTimeUtil.timestampFromNanos(count(value)));
      case NULL, STRING, BINARY, UUID -> json(value.asPrimitive().get());
      default -> JSON.pojoNode(value.asPrimitive().get());
    };
  }

  private static long count(VariantValue time) {
    return (Long) time.asPrimitive().get();
  }
}
