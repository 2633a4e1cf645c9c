package dev.thaw.codec.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.format.Unrolling;
import dev.thaw.codec.json.SchemaDocuments.Part;
import dev.thaw.codec.value.Shape;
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
  private final Unrolling unrolling = new Unrolling();

  JsonSchemaShapes(SchemaDocuments documents, ConnectKeywords connect) {
    this.connect = connect;
    this.documents = documents;
  }

  Shape of(Part part) {
    Shape shape = stated(part);
    return shape.equals(Shape.NOTHING) && !part.types().equals(List.of("null"))
        ? Shape.STRING
        : shape;
  }

  /** Nothing where it only adds rules, as a branch that lists required names does. */
  private Shape stated(Part part) {
    JsonNode node = part.node();
    boolean isLeaf =
        Stream.concat(
                Stream.of("$ref", "properties", "additionalProperties", "items"),
                COMBINATIONS.stream())
            .noneMatch(node::has);
    return isLeaf ? combined(part) : unrolling.enter(node, () -> combined(part));
  }

  private Shape combined(Part part) {
    JsonNode node = part.node();
    List<Shape> shapes = new ArrayList<>();
    if (node.path("$ref").isTextual()) {
      shapes.add(
          documents
              .resolve(node.path("$ref").asText(), part)
              .map(this::stated)
              .orElse(Shape.STRING));
    }
    for (String keyword : COMBINATIONS) {
      node.path(keyword).forEach(branch -> shapes.add(stated(part.at(branch))));
    }
    // Beside a reference, a scalar's type only repeats it, and without its format.
    boolean isRefined = shapes.stream().anyMatch(shape -> !shape.equals(Shape.NOTHING));
    for (String type : part.types()) {
      Shape own = typed(type, part);
      if (!isRefined || own instanceof Shape.StructOf) {
        shapes.add(connect.shape(node, type, own));
      }
    }
    shapes.removeIf(Shape.NOTHING::equals);
    if (shapes.size() == 1) {
      return shapes.get(0);
    }
    // A value does not say which of several alternatives it follows, so it has no sure meaning.
    return shapes.stream().map(connect::asWritten).reduce(Shape.NOTHING, ShapeUnion::of);
  }

  private Shape typed(String type, Part part) {
    JsonNode node = part.node();
    return switch (type) {
      case "boolean" -> Shape.BOOLEAN;
      case "integer" -> Shape.LONG;
      case "number" -> number(node.path("multipleOf"));
      case "string" -> string(node.path("format").asText());
      case "array" -> Shape.listOf(of(part.at(node.path("items"))));
      case "object" -> object(part);
      default -> Shape.NOTHING;
    };
  }

  private Shape object(Part part) {
    Map<String, Shape> fields = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> property : part.node().path("properties").properties()) {
      fields.put(property.getKey(), of(part.at(property.getValue())));
    }
    JsonNode others = part.node().path("additionalProperties");
    return fields.isEmpty() && others.isObject() && !others.isEmpty()
        ? Shape.mapOf(Shape.STRING, of(part.at(others)))
        : Shape.structOf(fields);
  }

  private static Shape number(JsonNode step) {
    int scale = step.isNumber() ? step.decimalValue().stripTrailingZeros().scale() : 0;
    return scale > 0 ? Shape.decimal(Shape.MAX_PRECISION, scale) : Shape.DOUBLE;
  }

  private static Shape string(String format) {
    return switch (format) {
      case "date-time" -> Shape.TIMESTAMPTZ;
      case "date" -> Shape.DATE;
      case "uuid" -> Shape.UUID;
      default -> Shape.STRING;
    };
  }
}
