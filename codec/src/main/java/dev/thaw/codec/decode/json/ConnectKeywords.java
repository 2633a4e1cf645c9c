package dev.thaw.codec.decode.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.connect.ConnectType;
import dev.thaw.codec.connect.ConnectType.Carrier;
import dev.thaw.codec.connect.ConnectTypes;
import dev.thaw.codec.value.ValueShape;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keywords in which Confluent's converter keeps a logical type in a JSON Schema, and
 * remembers which of that schema's shapes have one.
 */
public final class ConnectKeywords {
  private record Found(ConnectType type, ValueShape written) {}

  private final IdentityHashMap<ValueShape, Found> byShape = new IdentityHashMap<>();

  /** The converter numbers every field. */
  static boolean isFromConverter(JsonNode schema) {
    return schema.findValue("connect.index") != null;
  }

  public static Map<String, String> parametersOf(JsonNode node) {
    Map<String, String> parameters = new HashMap<>();
    node.path("connect.parameters")
        .forEachEntry((name, value) -> parameters.put(name, value.asText()));
    return parameters;
  }

  /** Returns the node's logical type, or null. The {@code type} is the node's JSON type. */
  public static @Nullable ConnectType typeOf(JsonNode node, String type) {
    boolean isBytes = node.path("connect.type").asText().equals("bytes");
    Carrier carrier =
        switch (type) {
          case "integer" -> Carrier.INTEGER;
          case "number" -> isBytes ? Carrier.BYTES : Carrier.OTHER;
          case "string" -> isBytes ? Carrier.BYTES : Carrier.STRING;
          case "object" -> Carrier.STRUCT;
          default -> Carrier.OTHER;
        };
    ConnectType named =
        ConnectTypes.named(node.path("title").asText(), parametersOf(node), carrier);
    return named == null && isBytes && type.equals("string") ? ConnectType.BYTES : named;
  }

  /** Returns a node's shape. {@code own} is the shape that JSON Schema alone gives it. */
  ValueShape shape(JsonNode node, String type, ValueShape own) {
    ConnectType logical = typeOf(node, type);
    if (logical == null) {
      return own;
    }
    ValueShape written = asWritten(own);
    ValueShape beside = logical.shapeWithWritten(written);
    // Scalar shapes are shared constants, but the identity map needs a distinct instance.
    ValueShape shape =
        beside instanceof ValueShape.Scalar scalar ? new ValueShape.Scalar(scalar.type()) : beside;
    byShape.put(shape, new Found(logical, written));
    return shape;
  }

  @Nullable ConnectType typeOf(ValueShape shape) {
    Found found = byShape.isEmpty() ? null : byShape.get(shape);
    return found == null ? null : found.type();
  }

  /** Returns the shape with each logical type replaced by its written form. */
  ValueShape asWritten(ValueShape shape) {
    Found found = byShape.get(shape);
    if (found != null) {
      return found.written();
    } else if (shape instanceof ValueShape.ListOf list) {
      return ValueShape.listOf(asWritten(list.element()));
    } else if (shape instanceof ValueShape.MapOf map) {
      return ValueShape.mapOf(map.key(), asWritten(map.value()));
    } else if (shape instanceof ValueShape.StructOf struct) {
      Map<String, ValueShape> fields = new LinkedHashMap<>(struct.fields());
      fields.replaceAll((name, inner) -> asWritten(inner));
      return ValueShape.structOf(fields);
    }
    return shape;
  }
}
