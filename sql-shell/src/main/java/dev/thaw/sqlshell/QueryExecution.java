package dev.thaw.sqlshell;

import java.io.Closeable;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Chooses how each table is read, and runs the query. Every view starts on the generic reader,
 * which gives rows on demand. DuckDB's plan for those views says what the query needs:
 *
 * <ul>
 *   <li>A table that is read to its end gets an {@link ExtractView} of the columns in the plan.
 *   <li>A search that ends in a LIMIT runs on ever more extracts, until it has its rows.
 *   <li>Any other table under a LIMIT stays as it is, since its first rows may be enough.
 * </ul>
 */
final class QueryExecution implements Closeable {
  private static final int SEARCH_GROWTH = 4;

  /** Any other table function might open the extracts, which still hold the deleted rows. */
  private static final Set<String> FILELESS_FUNCTIONS =
      Set.of("range", "generate_series", "unnest", "json_each", "json_tree");

  private final DuckDbEngine engine;
  private final String sql;
  private final ParseTree tree;
  private final List<ExtractView> views = new ArrayList<>();

  QueryExecution(DuckDbEngine engine, String sql, ParseTree tree) {
    this.engine = engine;
    this.sql = sql;
    this.tree = tree;
  }

  ResultRows run(List<DuckDbTable> tables) throws SQLException, IOException {
    if (tables.isEmpty() || !FILELESS_FUNCTIONS.containsAll(tree.tableFunctions())) {
      return query();
    }
    QueryPlan plan = new QueryPlan(ParseTree.read(engine.explain(sql)));
    OptionalLong limit = tree.limit();
    ExtractView searched = null;
    for (DuckDbTable table : tables) {
      if (plan.readsAllOf(table.function())) {
        extractView(table, plan).show(Long.MAX_VALUE);
      } else if (limit.isPresent() && plan.searches(table.function())) {
        searched = extractView(table, plan);
      }
    }
    return searched == null ? query() : search(searched, limit.orElseThrow());
  }

  @Override
  public void close() throws IOException {
    for (ExtractView view : views) {
      view.close();
    }
  }

  private ExtractView extractView(DuckDbTable table, QueryPlan plan) throws IOException {
    ExtractView view =
        new ExtractView(engine, table, table.projection(plan.columnsOf(table.function())));
    views.add(view);
    return view;
  }

  private ResultRows search(ExtractView view, long limit) throws SQLException, IOException {
    for (long files = 1; ; files *= SEARCH_GROWTH) {
      boolean isWhole = view.show(files);
      ResultRows rows = query();
      if (isWhole || view.isAbandoned() || rows.left() == limit) {
        return rows;
      }
    }
  }

  /** The generic reader may read what DuckDB cannot, or else names the real file and column. */
  private ResultRows query() throws SQLException, IOException {
    try {
      return engine.query(sql);
    } catch (SQLException e) {
      for (ExtractView view : views) {
        if (view.abandonIfCauseOf(e)) {
          return query();
        }
      }
      throw e;
    }
  }
}
