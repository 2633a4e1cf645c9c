package dev.thaw.codec.select;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.thaw.codec.columns.table.ColumnNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;

/**
 * Derives the Avro schema of pruned values. Types and order stay. Docs, aliases, defaults other
 * than null and unknown properties go, since they may tell of other fields. A named type that is
 * pruned in several ways keeps its name the first time, and is numbered after that.
 */
final class AvroSubset {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<String> KEPT_PROPERTIES =
      List.of(
          "logicalType",
          "precision",
          "scale",
          "avro.java.string",
          "connect.name",
          "connect.type",
          "connect.version",
          "connect.parameters");

  /** A named type of the writer, as one place selects it. */
  private record Variant(String fullName, FieldTree selected) {}

  private final Map<Variant, String> names = new HashMap<>();

  private AvroSubset() {}

  static String of(Schema schema, FieldTree selected) {
    return new AvroSubset().subset(schema, selected).toString();
  }

  /** Whether a value of this type has anything to keep. A scalar has no fields to select. */
  static boolean isKept(Schema schema, FieldTree selected) {
    return selected.isWhole()
        || switch (schema.getType()) {
          case RECORD -> true;
          case ARRAY -> isKept(schema.getElementType(), selected);
          case MAP -> isKept(schema.getValueType(), selected.ofEachEntry());
          case UNION -> AvroUnionSubset.of(schema, selected).isKept();
          default -> false;
        };
  }

  private JsonNode subset(Schema schema, FieldTree selected) {
    ObjectNode type = JSON.createObjectNode().put("type", schema.getType().getName());
    if (selected.isWhole()) {
      for (String property : KEPT_PROPERTIES) {
        if (schema.propsContainsKey(property)) {
          type.set(property, JSON.valueToTree(schema.getObjectProp(property)));
        }
      }
    }
    return switch (schema.getType()) {
      case RECORD, ENUM, FIXED -> named(schema, selected, type);
      case ARRAY -> type.set("items", subset(schema.getElementType(), selected));
      case MAP ->
          type.set(
              "values",
              subset(
                  schema.getValueType(), selected.isWhole() ? selected : selected.ofEachEntry()));
      case UNION -> {
        ArrayNode branches = JSON.createArrayNode();
        AvroUnionSubset.of(schema, selected)
            .branches()
            .forEach(branch -> branches.add(subset(branch.schema(), branch.selected())));
        yield branches;
      }
      default -> type.size() == 1 ? type.get("type") : type;
    };
  }

  private JsonNode named(Schema schema, FieldTree selected, ObjectNode type) {
    Variant variant = new Variant(schema.getFullName(), selected);
    if (names.containsKey(variant)) {
      return TextNode.valueOf(names.get(variant));
    }
    String name = ColumnNames.firstFree(schema.getFullName(), it -> !names.containsValue(it));
    names.put(variant, name);
    type.put("name", name);
    if (schema.getNamespace() == null) {
      // It would otherwise take the namespace of the type around it.
      type.put("namespace", "");
    }
    return switch (schema.getType()) {
      case ENUM -> type.set("symbols", JSON.valueToTree(schema.getEnumSymbols()));
      case FIXED -> type.put("size", schema.getFixedSize());
      default -> type.set("fields", fields(schema, selected));
    };
  }

  private ArrayNode fields(Schema record, FieldTree selected) {
    ArrayNode fields = JSON.createArrayNode();
    for (Schema.Field field : record.getFields()) {
      FieldTree inner = selected.field(field.name());
      if (inner != null && isKept(field.schema(), inner)) {
        ObjectNode kept = fields.addObject().put("name", field.name());
        kept.set("type", subset(field.schema(), inner));
        if (defaultsToNull(field)) {
          kept.putNull("default");
        }
      }
    }
    return fields;
  }

  /** This default tells nothing, and lets the registry accept an added field as compatible. */
  private static boolean defaultsToNull(Schema.Field field) {
    List<Schema> branches = field.schema().isUnion() ? field.schema().getTypes() : List.of();
    return !branches.isEmpty()
        && branches.get(0).getType() == Schema.Type.NULL
        && JsonProperties.NULL_VALUE.equals(field.defaultVal());
  }
}
