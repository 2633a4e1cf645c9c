package dev.thaw.sqlshell;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/** One query as DuckDB's parser sees it. */
record ParseTree(JsonNode root) {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  /** Refuses all but a single query. DuckDB gives a tree for nothing that writes. */
  static ParseTree of(String serialized) throws JsonProcessingException {
    JsonNode parsed = read(serialized);
    if (parsed.path("error").asBoolean()) {
      String message = parsed.path("error_message").asText();
      throw new QueryException(
          message.startsWith("Only SELECT")
              ? "this command is read-only: it runs SELECT, SHOW, DESCRIBE and SUMMARIZE, and PIVOT"
                  + " with an IN list"
              : message);
    }
    JsonNode statements = parsed.path("statements");
    if (statements.size() != 1) {
      throw new QueryException("give one query, not " + statements.size());
    }
    return new ParseTree(statements.path(0).path("node"));
  }

  static JsonNode read(String json) throws JsonProcessingException {
    return JSON.readTree(json);
  }

  static boolean is(String type, JsonNode node) {
    return node.path("type").asText().equals(type);
  }

  /** Returns all nodes of a type, at any depth. */
  List<JsonNode> all(String type) {
    List<JsonNode> found = new ArrayList<>();
    collect(root, type, found);
    return found;
  }

  List<String> tableFunctions() {
    return all("TABLE_FUNCTION").stream()
        .map(node -> node.path("function").path("function_name").asText())
        .toList();
  }

  /** Returns the LIMIT of the whole query, if it is a plain number. */
  OptionalLong limit() {
    return root.path("modifiers")
        .valueStream()
        .filter(modifier -> is("LIMIT_MODIFIER", modifier))
        .flatMap(modifier -> FilterLiterals.integer(modifier.path("limit")).stream())
        .mapToLong(Long::longValue)
        .findFirst();
  }

  /** Returns each node that names a table, rather than a common table expression. */
  List<JsonNode> tables() {
    List<JsonNode> found = new ArrayList<>();
    collectTables(root, Set.of(), found);
    return found;
  }

  private static void collect(JsonNode node, String type, List<JsonNode> found) {
    if (is(type, node)) {
      found.add(node);
    }
    node.forEach(child -> collect(child, type, found));
  }

  private static void collectTables(JsonNode node, Set<String> outerCtes, List<JsonNode> found) {
    Set<String> ctes = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    ctes.addAll(outerCtes);
    // Each CTE sees those before it, and sees itself only if it is recursive.
    for (JsonNode cte : node.path("cte_map").path("map")) {
      collectTables(cte.path("value"), ctes, found);
      ctes.add(cte.path("key").asText());
    }
    if (is("BASE_TABLE", node)) {
      String namespace = node.path("schema_name").asText();
      if (!ctes.contains(node.path("table_name").asText())
          || !(namespace.isEmpty() || namespace.equalsIgnoreCase("recurring"))) {
        found.add(node);
      }
    }
    if (is("RECURSIVE_CTE_NODE", node)) {
      collectTables(node.path("left"), ctes, found);
      ctes.add(node.path("cte_name").asText());
      collectTables(node.path("right"), ctes, found);
      return;
    }
    node.properties().stream()
        .filter(child -> !child.getKey().equals("cte_map"))
        .forEach(child -> collectTables(child.getValue(), ctes, found));
    if (node.isArray()) {
      node.forEach(child -> collectTables(child, ctes, found));
    }
  }
}
