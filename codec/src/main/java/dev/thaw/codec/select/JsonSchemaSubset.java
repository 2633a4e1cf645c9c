package dev.thaw.codec.select;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.thaw.codec.decode.json.ConnectKeywords;
import dev.thaw.codec.decode.json.SchemaDocuments;
import dev.thaw.codec.decode.json.SchemaDocuments.Part;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.codec.format.WriterSchema;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;

/**
 * Derives the JSON Schema of pruned values, as one document. It keeps the types of the selected
 * fields and leaves out every rule that pruning could break, such as {@code required}, so whatever
 * was valid stays valid. What is recursive or beyond the limits accepts anything.
 */
final class JsonSchemaSubset {
  private static final int MAX_DEPTH = 100;

  /** A few definitions that each use the next twice would otherwise make millions. */
  private static final int MAX_REFERENCES = 5000;

  private static final List<String> OF_ANY_FIELD = List.of("type", "nullable", "connect.index");
  private static final List<String> OF_WHOLE_FIELD =
      List.of(
          "format", "multipleOf", "enum", "connect.type", "connect.version", "connect.parameters");

  private record Reference(Part target, FieldTree selected) {}

  private final SchemaDocuments documents;
  private final Deque<Reference> open = new ArrayDeque<>();
  private int references;

  private JsonSchemaSubset(SchemaDocuments documents) {
    this.documents = documents;
  }

  static WriterSchema of(WriterSchema writer, FieldTree selected) {
    SchemaDocuments documents = new SchemaDocuments(writer);
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    copy(List.of("$schema"), documents.root().node(), root);
    root.setAll(new JsonSchemaSubset(documents).subset(documents.root(), selected));
    return new WriterSchema(PayloadFormat.JSON_SCHEMA, root.toString(), Map.of());
  }

  private ObjectNode subset(Part part, FieldTree selected) {
    JsonNode node = part.node();
    if (node.path("$ref").isTextual()) {
      ObjectNode target = referenced(part, selected);
      copy(List.of("connect.index"), node, target);
      return target;
    }
    ObjectNode subset = JsonNodeFactory.instance.objectNode();
    copy(OF_ANY_FIELD, node, subset);
    if (selected.isWhole()) {
      copy(OF_WHOLE_FIELD, node, subset);
      if (ConnectKeywords.typeOf(node, node.path("type").asText()) != null) {
        copy(List.of("title"), node, subset);
      }
      if (node.path("additionalProperties").isObject() && !node.has("patternProperties")) {
        subset.set(
            "additionalProperties", subset(part.at(node.get("additionalProperties")), selected));
      }
    }
    for (Map.Entry<String, JsonNode> property : node.path("properties").properties()) {
      FieldTree inner = selected.field(property.getKey());
      if (inner != null) {
        subset
            .withObjectProperty("properties")
            .set(property.getKey(), subset(part.at(property.getValue()), inner));
      }
    }
    if (node.path("items").isObject() && !node.has("prefixItems")) {
      subset.set("items", subset(part.at(node.get("items")), selected));
    }
    addBranches("allOf", "allOf", part, selected, subset);
    // With fewer rules, a value may fit more than one alternative.
    addBranches(node.has("oneOf") ? "oneOf" : "anyOf", "anyOf", part, selected, subset);
    return subset;
  }

  private void addBranches(
      String keyword, String newKeyword, Part part, FieldTree selected, ObjectNode subset) {
    for (JsonNode branch : part.node().path(keyword)) {
      ArrayNode branches = subset.withArrayProperty(newKeyword);
      branches.add(subset(part.at(branch), selected));
    }
  }

  private ObjectNode referenced(Part part, FieldTree selected) {
    Reference reference =
        documents
            .resolve(part.node().path("$ref").asText(), part)
            .map(target -> new Reference(target, selected))
            .orElse(null);
    if (reference == null
        || open.size() >= MAX_DEPTH
        || open.contains(reference)
        || ++references > MAX_REFERENCES) {
      return JsonNodeFactory.instance.objectNode();
    }
    open.push(reference);
    ObjectNode subset = subset(reference.target(), selected);
    open.pop();
    return subset;
  }

  private static void copy(List<String> keywords, JsonNode from, ObjectNode to) {
    keywords.stream().filter(from::has).forEach(keyword -> to.set(keyword, from.get(keyword)));
  }
}
