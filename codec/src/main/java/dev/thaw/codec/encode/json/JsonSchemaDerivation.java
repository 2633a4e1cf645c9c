package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.decode.json.SchemaDocuments;
import dev.thaw.codec.encode.binding.LegalNames;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.format.WriterSchema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Derives the JSON Schema that describes what {@link PlainJson} makes of the columns. */
public final class JsonSchemaDerivation {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private JsonSchemaDerivation() {}

  public static String derive(SourceColumn source, String name) {
    ObjectNode root =
        NODES
            .objectNode()
            .put("$schema", "http://json-schema.org/draft-07/schema#")
            .put("title", name)
            .put(LegalNames.MARK, "true");
    root.setAll(schema(source.type(), false));
    return root.toString();
  }

  public static boolean isDerived(WriterSchema schema) {
    return new SchemaDocuments(schema).root().node().has(LegalNames.MARK);
  }

  private static ObjectNode schema(Type type, boolean isOptional) {
    ObjectNode node =
        switch (type.typeId()) {
          case STRUCT -> object(type.asStructType());
          case LIST -> {
            Types.ListType list = type.asListType();
            yield typed("array").set("items", schema(list.elementType(), list.isElementOptional()));
          }
          case MAP -> {
            Types.MapType map = type.asMapType();
            yield typed("object")
                .set("additionalProperties", schema(map.valueType(), map.isValueOptional()));
          }
          case VARIANT, UNKNOWN -> NODES.objectNode();
          case BOOLEAN -> typed("boolean");
          case INTEGER, LONG -> typed("integer");
          // A decimal gets no multipleOf: validators that compute in binary would refuse 0.07.
          case FLOAT, DOUBLE, DECIMAL -> typed("number");
          case BINARY, FIXED -> typed("string").put("contentEncoding", "base64");
          case UUID -> typed("string").put("format", "uuid");
          case DATE -> typed("string").put("format", "date");
          default -> hasZone(type) ? typed("string").put("format", "date-time") : typed("string");
        };
    if (isOptional && node.has("type")) {
      node.set("type", NODES.arrayNode().add(node.get("type")).add("null"));
    }
    return node;
  }

  private static ObjectNode object(Types.StructType struct) {
    ObjectNode node = typed("object");
    ObjectNode properties = node.putObject("properties");
    ArrayNode required = NODES.arrayNode();
    for (Types.NestedField field : struct.fields()) {
      properties.set(field.name(), schema(field.type(), field.isOptional()));
      if (field.isRequired()) {
        required.add(field.name());
      }
    }
    if (!required.isEmpty()) {
      node.set("required", required);
    }
    // Only for a closed object does a registry count a new property as backward compatible.
    return node.put("additionalProperties", false);
  }

  private static boolean hasZone(Type type) {
    return type.equals(Types.TimestampType.withZone())
        || type.equals(Types.TimestampNanoType.withZone());
  }

  private static ObjectNode typed(String type) {
    return NODES.objectNode().put("type", type);
  }
}
