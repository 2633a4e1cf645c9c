package dev.thaw.sqlshell;

import static dev.thaw.sqlshell.ParseTree.is;
import static org.apache.iceberg.expressions.Expressions.alwaysTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The part of a WHERE clause with which Iceberg can skip files. DuckDB still applies all of it, so
 * a filter may let too much through, but never too little.
 */
final class FilterPushdown {
  private static final Set<String> PLAIN_JOINS = Set.of("REGULAR", "CROSS");

  private final Schema schema;
  private final String alias;

  private FilterPushdown(Schema schema, JsonNode reference) {
    this.schema = schema;
    String given = reference.path("alias").asText();
    this.alias = given.isEmpty() ? reference.path("table_name").asText() : given;
  }

  /** Returns a table's filter. All references to a table share one view, and with it one filter. */
  static Expression of(ParseTree tree, List<JsonNode> references, Schema schema) {
    JsonNode reference = references.get(0);
    String name = reference.path("table_name").asText();
    if (references.size() > 1
        || !reference.path("column_name_alias").isEmpty()
        || reference.hasNonNull("sample")
        // A table function such as query_table() could read the view without a reference.
        || !tree.all("TABLE_FUNCTION").isEmpty()
        || tree.root().findValuesAsText("key").stream().anyMatch(name::equalsIgnoreCase)) {
      return alwaysTrue();
    }
    return tree.all("SELECT_NODE").stream()
        .filter(select -> !select.hasNonNull("sample"))
        .filter(select -> passesRowsOn(select.path("from_table"), reference))
        .findFirst()
        .map(select -> new FilterPushdown(schema, reference).condition(select.path("where_clause")))
        .orElse(alwaysTrue());
  }

  /** Whether only inner joins lie between the table and the WHERE clause. */
  private static boolean passesRowsOn(JsonNode from, JsonNode reference) {
    // Nodes hold their place in the query, so no two references are equal.
    return from.equals(reference)
        || (is("JOIN", from)
            && from.path("join_type").asText().equals("INNER")
            && PLAIN_JOINS.contains(from.path("ref_type").asText())
            && from.path("using_columns").isEmpty()
            && (passesRowsOn(from.path("left"), reference)
                || passesRowsOn(from.path("right"), reference)));
  }

  private Expression condition(JsonNode node) {
    JsonNode left = node.path("left");
    JsonNode right = node.path("right");
    JsonNode children = node.path("children");
    return switch (node.path("type").asText()) {
      case "CONJUNCTION_AND" ->
          children.valueStream().map(this::condition).reduce(alwaysTrue(), Expressions::and);
      case "CONJUNCTION_OR" ->
          children.valueStream().map(this::condition).reduce(Expressions::or).orElseThrow();
      case "COMPARE_EQUAL" -> compare(left, Operation.EQ, right);
      case "COMPARE_LESSTHAN" -> compare(left, Operation.LT, right);
      case "COMPARE_LESSTHANOREQUALTO" -> compare(left, Operation.LT_EQ, right);
      case "COMPARE_GREATERTHAN" -> compare(left, Operation.GT, right);
      case "COMPARE_GREATERTHANOREQUALTO" -> compare(left, Operation.GT_EQ, right);
      case "COMPARE_BETWEEN" -> between(node.path("input"), node.path("lower"), node.path("upper"));
      case "COMPARE_IN" -> in(children.path(0), children.valueStream().skip(1).toList());
      default -> alwaysTrue();
    };
  }

  private Expression compare(JsonNode column, Operation operation, JsonNode constant) {
    return field(column)
        .flatMap(
            field ->
                FilterLiterals.of(constant, field.type())
                    .<Expression>map(
                        value -> Expressions.predicate(operation, field.name(), value)))
        .orElse(alwaysTrue());
  }

  /** Pushes down both bounds or neither: one of another type changes how the other is compared. */
  private Expression between(JsonNode column, JsonNode lower, JsonNode upper) {
    Expression from = compare(column, Operation.GT_EQ, lower);
    Expression to = compare(column, Operation.LT_EQ, upper);
    return from.op() == Operation.TRUE || to.op() == Operation.TRUE
        ? alwaysTrue()
        : Expressions.and(from, to);
  }

  private Expression in(JsonNode column, List<JsonNode> constants) {
    NestedField field = field(column).orElse(null);
    if (field == null) {
      return alwaysTrue();
    }
    List<Object> values =
        constants.stream()
            .flatMap(constant -> FilterLiterals.of(constant, field.type()).stream())
            .toList();
    return values.size() == constants.size() ? Expressions.in(field.name(), values) : alwaysTrue();
  }

  /** If this table has the name, it means that column: DuckDB refuses an ambiguous name. */
  private Optional<NestedField> field(JsonNode column) {
    JsonNode parts = column.path("column_names");
    if (!is("COLUMN_REF", column)
        || !(parts.size() == 1 || (parts.size() == 2 && same(parts.path(0).asText(), alias)))) {
      return Optional.empty();
    }
    String name = parts.path(parts.size() - 1).asText();
    // Take the first match, since DuckDB renames later columns that differ only in case.
    return schema.columns().stream()
        .filter(field -> same(field.name(), name))
        .findFirst()
        // Older files lack such a column, and their statistics would pass for nulls.
        .filter(field -> field.initialDefault() == null);
  }

  /** DuckDB ignores the case of ASCII letters only. */
  private static boolean same(String one, String other) {
    return one.equals(other)
        || (one.equalsIgnoreCase(other) && (one + other).matches("\\p{ASCII}*"));
  }
}
