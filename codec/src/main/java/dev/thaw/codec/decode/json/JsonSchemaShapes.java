package dev.thaw.codec.decode.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.decode.json.SchemaDocuments.Part;
import dev.thaw.codec.format.ShapeUnroller;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the shape of a JSON Schema. What the schema leaves open is text. */
final class JsonSchemaShapes {
  private static final List<String> COMBINATIONS = List.of("allOf", "anyOf", "oneOf");

  private final SchemaDocuments documents;
  private final ConnectKeywords connect;
  private final ShapeUnroller unroller = new ShapeUnroller();

  JsonSchemaShapes(SchemaDocuments documents, ConnectKeywords connect) {
    this.connect = connect;
    this.documents = documents;
  }

  ValueShape of(Part part) {
    ValueShape shape = stated(part);
    return shape.equals(ValueShape.NOTHING) && !part.types().equals(List.of("null"))
        ? ValueShape.STRING
        : shape;
  }

  /** Returns no shape for a part that only adds rules, such as a list of required names. */
  private ValueShape stated(Part part) {
    JsonNode node = part.node();
    boolean isLeaf =
        Stream.concat(
                Stream.of("$ref", "properties", "additionalProperties", "items"),
                COMBINATIONS.stream())
            .noneMatch(node::has);
    return isLeaf ? combined(part) : unroller.enter(node, () -> combined(part));
  }

  private ValueShape combined(Part part) {
    JsonNode node = part.node();
    List<ValueShape> shapes = new ArrayList<>();
    if (node.path("$ref").isTextual()) {
      shapes.add(
          documents
              .resolve(node.path("$ref").asText(), part)
              .map(this::stated)
              .orElse(ValueShape.STRING));
    }
    for (String keyword : COMBINATIONS) {
      node.path(keyword).forEach(branch -> shapes.add(stated(part.at(branch))));
    }
    // Beside a reference, a scalar type only repeats the referenced type, without its format.
    boolean isRefined = shapes.stream().anyMatch(shape -> !shape.equals(ValueShape.NOTHING));
    for (String type : part.types()) {
      ValueShape own = typed(type, part);
      if (!isRefined || own instanceof ValueShape.StructOf) {
        shapes.add(connect.shape(node, type, own));
      }
    }
    shapes.removeIf(ValueShape.NOTHING::equals);
    if (shapes.size() == 1) {
      return shapes.get(0);
    }
    // A value does not say which alternative it follows, so logical types cannot be applied.
    return shapes.stream().map(connect::asWritten).reduce(ValueShape.NOTHING, ShapeUnion::of);
  }

  private ValueShape typed(String type, Part part) {
    JsonNode node = part.node();
    return switch (type) {
      case "boolean" -> ValueShape.BOOLEAN;
      case "integer" -> ValueShape.LONG;
      case "number" -> number(node.path("multipleOf"));
      case "string" -> string(node.path("format").asText());
      case "array" -> ValueShape.listOf(of(part.at(node.path("items"))));
      case "object" -> object(part);
      default -> ValueShape.NOTHING;
    };
  }

  private ValueShape object(Part part) {
    Map<String, ValueShape> fields = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> property : part.node().path("properties").properties()) {
      fields.put(property.getKey(), of(part.at(property.getValue())));
    }
    JsonNode others = part.node().path("additionalProperties");
    return fields.isEmpty() && others.isObject() && !others.isEmpty()
        ? ValueShape.mapOf(ValueShape.STRING, of(part.at(others)))
        : ValueShape.structOf(fields);
  }

  private static ValueShape number(JsonNode step) {
    int scale = step.isNumber() ? step.decimalValue().stripTrailingZeros().scale() : 0;
    return scale > 0 ? ValueShape.decimal(ValueShape.MAX_PRECISION, scale) : ValueShape.DOUBLE;
  }

  private static ValueShape string(String format) {
    return switch (format) {
      case "date-time" -> ValueShape.TIMESTAMPTZ;
      case "date" -> ValueShape.DATE;
      case "uuid" -> ValueShape.UUID;
      default -> ValueShape.STRING;
    };
  }
}
