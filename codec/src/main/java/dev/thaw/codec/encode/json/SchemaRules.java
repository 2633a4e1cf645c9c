package dev.thaw.codec.encode.json;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.codec.decode.json.ConnectKeywords;
import dev.thaw.codec.decode.json.SchemaDocuments;
import dev.thaw.codec.decode.json.SchemaDocuments.Part;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.ConnectCast;
import dev.thaw.codec.encode.binding.SourceColumn;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a JSON Schema says about one value, with its references and combinations taken together, as
 * they are in typed columns.
 */
final class SchemaRules {
  /** A rule is certain unless it is one of several alternatives. */
  private record Rule(Part part, boolean isCertain) {}

  private final SchemaDocuments documents;
  private final List<Rule> rules = new ArrayList<>();
  private final Set<JsonNode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Set<String> types = new LinkedHashSet<>();

  private SchemaRules(SchemaDocuments documents) {
    this.documents = documents;
  }

  static SchemaRules of(SchemaDocuments documents) {
    SchemaRules root = new SchemaRules(documents);
    root.add(documents.root(), true);
    return root;
  }

  /** Whether the schema names no type, and therefore takes any. */
  boolean isOpen() {
    return types.isEmpty();
  }

  boolean names(String type) {
    return types.contains(type);
  }

  boolean allows(String type) {
    return isOpen() || names(type);
  }

  List<String> typesButNull() {
    return types.stream().filter(type -> !type.equals("null")).toList();
  }

  String format() {
    return keyword("format").map(JsonNode::asText).orElse("");
  }

  /** Returns null unless the schema has a Connect logical type whose meaning the column holds. */
  @Nullable Function<Object, Object> connectCast(SourceColumn source) {
    List<String> own = typesButNull();
    // With decimal.format=NUMERIC, a decimal is written as any other number is.
    if (own.size() != 1 || names("number")) {
      return null;
    }
    return nodes()
        .filter(node -> ConnectKeywords.typeOf(node, own.get(0)) != null)
        .findFirst()
        .map(
            it ->
                ConnectCast.of(it.path("title").asText(), ConnectKeywords.parametersOf(it), source))
        .orElse(null);
  }

  ColumnCast castOf(SourceColumn source) {
    return new ColumnCast(source, String.join(" or ", typesButNull()));
  }

  Optional<JsonNode> keyword(String name) {
    return nodes().map(node -> node.path(name)).filter(it -> !it.isMissingNode()).findFirst();
  }

  /** Returns the only strings that the schema takes, or none if it takes any string. */
  Set<String> symbols() {
    Set<String> symbols = new LinkedHashSet<>();
    for (Rule rule : rules) {
      JsonNode node = rule.part().node();
      if (!node.has("enum") && !node.has("const") && rule.part().types().contains("string")) {
        return Set.of();
      }
      Stream.concat(node.path("enum").valueStream(), Stream.of(node.path("const")))
          .filter(JsonNode::isTextual)
          .forEach(symbol -> symbols.add(symbol.asText()));
    }
    return symbols;
  }

  List<String> properties() {
    return nodes()
        .flatMap(node -> node.path("properties").propertyStream())
        .map(property -> property.getKey())
        .distinct()
        .toList();
  }

  boolean requires(String property) {
    return certain()
        .flatMap(node -> node.path("required").valueStream())
        .anyMatch(name -> name.asText().equals(property));
  }

  /** Whether the property is there whichever alternative a value follows. */
  boolean alwaysHas(String property) {
    return certain().anyMatch(node -> node.path("properties").has(property));
  }

  SchemaRules property(String name) {
    return inner(node -> node.path("properties").path(name));
  }

  SchemaRules items() {
    return inner(node -> node.path("items"));
  }

  SchemaRules otherProperties() {
    return inner(node -> node.path("additionalProperties"));
  }

  private SchemaRules inner(Function<JsonNode, JsonNode> child) {
    SchemaRules inner = new SchemaRules(documents);
    List<Part> parts =
        rules.stream()
            .map(rule -> rule.part().at(child.apply(rule.part().node())))
            .filter(part -> part.node().isObject())
            .toList();
    parts.forEach(part -> inner.add(part, parts.size() == 1));
    return inner;
  }

  private void add(Part part, boolean isCertain) {
    JsonNode node = part.node();
    if (!seen.add(node)) {
      return;
    }
    rules.add(new Rule(part, isCertain));
    types.addAll(part.types());
    if (node.path("$ref").isTextual()) {
      documents.resolve(node.path("$ref").asText(), part).ifPresent(it -> add(it, isCertain));
    }
    node.path("allOf").forEach(branch -> add(part.at(branch), isCertain));
    for (String keyword : List.of("anyOf", "oneOf")) {
      List<Part> branches = node.path(keyword).valueStream().map(part::at).toList();
      long others = branches.stream().filter(it -> !it.types().equals(List.of("null"))).count();
      branches.forEach(branch -> add(branch, isCertain && others == 1));
    }
  }

  private Stream<JsonNode> nodes() {
    return rules.stream().map(rule -> rule.part().node());
  }

  private Stream<JsonNode> certain() {
    return rules.stream().filter(Rule::isCertain).map(rule -> rule.part().node());
  }
}
