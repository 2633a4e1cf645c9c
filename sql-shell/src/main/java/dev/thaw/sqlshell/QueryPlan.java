package dev.thaw.sqlshell;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What DuckDB's plan for a query asks of each table function. */
final class QueryPlan {
  private static final Set<String> LIMITS = Set.of("LIMIT", "STREAMING_LIMIT");

  /** These take all their input before they give a row. */
  private static final Set<String> BLOCKING =
      Set.of(
          "HASH_GROUP_BY",
          "PERFECT_HASH_GROUP_BY",
          "UNGROUPED_AGGREGATE",
          "ORDER_BY",
          "TOP_N",
          "WINDOW");

  /** These joins judge each row of their first input by itself. */
  private static final Set<String> ROW_BY_ROW_JOINS =
      Set.of("INNER", "LEFT", "SEMI", "ANTI", "MARK");

  private record Scan(JsonNode node, boolean mayStopEarly) {}

  private final JsonNode root;
  private final List<Scan> scans = new ArrayList<>();

  QueryPlan(JsonNode explained) {
    this.root = explained.path(0);
    explained.forEach(node -> collectScans(node, false));
  }

  /** Whether some scan of the function runs to its end, rather than until a LIMIT is met. */
  boolean readsAllOf(String function) {
    return scansOf(function).stream().anyMatch(scan -> !scan.mayStopEarly);
  }

  /** Returns the function's columns that any scan reads. */
  Set<String> columnsOf(String function) {
    Set<String> columns = new HashSet<>();
    for (Scan scan : scansOf(function)) {
      JsonNode names = scan.node.path("extra_info").path("Projections");
      if (names.isArray()) {
        names.forEach(name -> columns.add(name.asText()));
      } else {
        columns.add(names.asText());
      }
    }
    return columns;
  }

  /**
   * Whether the query picks some of the function's rows, each by itself. A part of the table then
   * gives a part of a right answer.
   */
  boolean searches(String function) {
    boolean picks = false;
    JsonNode node = root;
    for (; !node.path("children").isEmpty(); node = node.path("children").path(0)) {
      String operator = name(node);
      if (operator.equals("FILTER") || isRowByRowJoin(node)) {
        picks = true;
      } else if (!LIMITS.contains(operator) && !Set.of("PROJECTION", "UNNEST").contains(operator)) {
        return false;
      }
    }
    return picks && name(node).equalsIgnoreCase(function) && scansOf(function).size() == 1;
  }

  private void collectScans(JsonNode node, boolean underLimit) {
    JsonNode children = node.path("children");
    if (children.isEmpty()) {
      scans.add(new Scan(node, underLimit));
    }
    boolean mayStop = LIMITS.contains(name(node)) || (underLimit && !BLOCKING.contains(name(node)));
    for (int i = 0; i < children.size(); i++) {
      // A join holds all of its second input.
      collectScans(children.get(i), mayStop && (i == 0 || !name(node).endsWith("_JOIN")));
    }
  }

  private List<Scan> scansOf(String function) {
    return scans.stream().filter(scan -> name(scan.node).equalsIgnoreCase(function)).toList();
  }

  private static boolean isRowByRowJoin(JsonNode node) {
    return name(node).equals("HASH_JOIN")
        && ROW_BY_ROW_JOINS.contains(node.path("extra_info").path("Join Type").asText());
  }

  private static String name(JsonNode node) {
    return node.path("name").asText().strip();
  }
}
