package dev.thaw.sqlshell;

import static dev.thaw.sqlshell.DuckDbEngine.literal;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Rewrites SHOW and DESCRIBE as queries, since DuckDB knows only the tables it was given. */
final class ShowStatements {
  private static final Set<String> LISTINGS = Set.of("SHOW_UNQUALIFIED", "SHOW_FROM");

  private ShowStatements() {}

  /** Translates Spark's spellings, which DuckDB's parser lacks. */
  static String respell(String sql) {
    return sql.replaceFirst("(?i)^\\s*show\\s+tables\\s+in\\b", "SHOW TABLES FROM")
        .replaceFirst("(?i)^\\s*show\\s+namespaces\\b", "SHOW SCHEMAS");
  }

  /** Any other query comes back as it is. */
  static String rewrite(String sql, ParseTree tree, CatalogNames names) {
    JsonNode from = tree.root().path("from_table");
    // A SHOW in a subquery is wrapped in that subquery's node, and is not found here.
    String kind = from.path("show_type").asText();
    if (LISTINGS.contains(kind)) {
      return listing(from, names);
    }
    if (tree.all("SHOW_REF").stream()
        .anyMatch(show -> LISTINGS.contains(show.path("show_type").asText()))) {
      throw new QueryException("SHOW cannot be part of another query");
    }
    return kind.equals("DESCRIBE")
        ? "SELECT column_name AS name, column_type AS type FROM query(" + literal(sql) + ")"
        : sql;
  }

  private static String listing(JsonNode show, CatalogNames names) {
    return switch (show.path("table_name").asText().replace("\"", "").toLowerCase(Locale.ROOT)) {
      case "databases", "schemas" -> "SELECT " + column(names.namespaces().stream(), "namespace");
      case "tables", "" -> tables(List.of(names.namespace(show)), names);
      case "__show_tables_expanded" -> tables(names.namespaces(), names);
      default -> throw new QueryException("SHOW takes DATABASES, SCHEMAS, TABLES or ALL TABLES");
    };
  }

  private static String tables(List<String> namespaces, CatalogNames names) {
    return namespaces.stream()
        .map(
            namespace ->
                "SELECT %s AS namespace, %s"
                    .formatted(
                        literal(namespace), column(names.tables(namespace).stream(), "name")))
        .collect(joining(" UNION ALL "));
  }

  private static String column(Stream<String> values, String name) {
    return values
        .map(DuckDbEngine::literal)
        .collect(joining(", ", "unnest([", "]::VARCHAR[]) AS " + name));
  }
}
