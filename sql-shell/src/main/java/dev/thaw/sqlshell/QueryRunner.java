package dev.thaw.sqlshell;

import com.fasterxml.jackson.databind.JsonNode;
import dev.thaw.storage.sql.settings.ViewKind;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Expression;

/**
 * Runs one query. It parses the query, loads each table that it names once, gives each to DuckDB as
 * a {@link DuckDbTable}, and prints the result of a {@link QueryExecution}. No row is printed until
 * the query has succeeded.
 */
final class QueryRunner {
  private final DuckDbEngine engine;
  private final String sql;
  private final ParseTree tree;
  private final List<DuckDbTable> tables = new ArrayList<>();

  /** Only parses, and needs no catalog, so that a syntax error shows at once. */
  QueryRunner(DuckDbEngine engine, String text) throws SQLException, IOException {
    this.engine = engine;
    this.sql = ShowStatements.respell(text);
    this.tree = ParseTree.of(engine.parse(sql));
  }

  void run(Catalog catalog, ResultPrinter printer) throws IOException {
    CatalogNames names = new CatalogNames(catalog);
    String plain = ShowStatements.rewrite(sql, tree, names);
    try (QueryExecution execution = new QueryExecution(engine, plain, tree)) {
      createViews(catalog, references(names));
      printer.print(execution.run(tables));
    } catch (SQLException e) {
      throw new QueryException(
          tables.stream()
              .flatMap(source -> source.failure().stream())
              .findFirst()
              .orElseGet(() -> oneLine(e)));
    }
  }

  /** Checks every name before any table is loaded, which can be costly. */
  private Map<TableIdentifier, List<JsonNode>> references(CatalogNames names) {
    Map<TableIdentifier, List<JsonNode>> references = new LinkedHashMap<>();
    for (JsonNode reference : tree.tables()) {
      if (reference.hasNonNull("at_clause")) {
        throw new QueryException("time travel needs an engine on the REST catalog, such as Spark");
      }
      references.computeIfAbsent(names.table(reference), id -> new ArrayList<>()).add(reference);
    }
    return references;
  }

  private void createViews(Catalog catalog, Map<TableIdentifier, List<JsonNode>> references)
      throws SQLException {
    for (ViewKind namespace : ViewKind.values()) {
      engine.execute("CREATE SCHEMA " + namespace);
    }
    for (Map.Entry<TableIdentifier, List<JsonNode>> named : references.entrySet()) {
      Table table = catalog.loadTable(named.getKey());
      Expression filter = FilterPushdown.of(tree, named.getValue(), table.schema());
      DuckDbTable source =
          new DuckDbTable(named.getKey(), table, filter, "iceberg_rows_" + tables.size());
      tables.add(source);
      source.createView(engine);
    }
    engine.execute("USE " + CatalogNames.DEFAULT_NAMESPACE);
  }

  /** Removes the driver's preamble, the quoted query, and advice that a user cannot act on. */
  private static String oneLine(SQLException failure) {
    return String.valueOf(failure.getMessage())
        .replace("INTERRUPT Error: Interrupted!", "interrupted")
        .replace(
            "A table cannot be created from an unnamed struct",
            "name a struct's fields, as in {a: 1}")
        .replaceFirst("(?s)^.*?closed pending query result\\s*Error: ", "")
        .replaceFirst("(?s)\\s+(LINE \\d+:|Possible solutions:|Please try installing).*", "")
        .replaceAll("\\s*\\n\\s*", " ");
  }
}
