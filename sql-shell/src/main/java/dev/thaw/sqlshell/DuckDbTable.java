package dev.thaw.sqlshell;

import static java.util.stream.Collectors.joining;

import dev.thaw.storage.failure.ErrorCauses;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkWriter;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBTableFunction;
import org.duckdb.DuckDBTableFunctionBindInfo;
import org.duckdb.DuckDBTableFunctionCallInfo;
import org.duckdb.DuckDBTableFunctionInitInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * An Iceberg table as a DuckDB view. The view starts over a table function, which gives the generic
 * reader's rows: it reads any file and stops when DuckDB has enough, but it is slow. An {@link
 * ExtractView} may replace the view's query.
 */
final class DuckDbTable implements DuckDBTableFunction<Table, RowScan, Void> {
  private final TableIdentifier id;
  private final Table table;
  private final Expression filter;
  private final String function;
  private final List<NestedField> columns;
  private volatile @Nullable String failure;

  DuckDbTable(TableIdentifier id, Table table, Expression filter, String function) {
    this.id = id;
    this.table = table;
    this.filter = filter;
    this.function = function;
    this.columns = table.schema().columns();
  }

  TableIdentifier id() {
    return id;
  }

  Table table() {
    return table;
  }

  Expression filter() {
    return filter;
  }

  /** Returns the name of the table function. */
  String function() {
    return function;
  }

  void createView(DuckDbEngine engine) throws SQLException {
    engine.register(function, this);
    replaceView(engine, rowsQuery());
  }

  void replaceView(DuckDbEngine engine, String query) throws SQLException {
    engine.execute(
        "CREATE OR REPLACE VIEW %s.%s AS %s"
            .formatted(id.namespace(), DuckDbEngine.identifier(id.name()), query));
  }

  /** Returns the query that reads the table function. */
  String rowsQuery() {
    return "SELECT %s FROM %s()"
        .formatted(
            selectList(column -> SqlTypes.restore(column.type(), function + "." + name(column))),
            function);
  }

  /** Returns an expression for each of the table's columns, under that column's name. */
  String selectList(Function<NestedField, String> value) {
    return columns.stream()
        .map(column -> value.apply(column) + " AS " + DuckDbEngine.identifier(column.name()))
        .collect(joining(", "));
  }

  /** Returns what must be read for these columns of the table function, and for the filter. */
  Schema projection(Collection<String> names) {
    Set<Integer> filtered =
        Binder.boundReferences(table.schema().asStruct(), List.of(filter), true);
    return new Schema(
        columns.stream()
            .filter(column -> names.contains(name(column)) || filtered.contains(column.fieldId()))
            .toList());
  }

  /** Returns the line that a user sees for a failure to read this table. */
  String describe(Throwable cause) {
    LoggerFactory.getLogger(DuckDbTable.class).debug("Cannot read {}", id, cause);
    return "cannot read " + id + ": " + ErrorCauses.describe(cause);
  }

  /** Returns why reading failed. DuckDB itself passes on only a stack trace as text. */
  Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public Table bind(DuckDBTableFunctionBindInfo info) throws SQLException {
    // DuckDB reads the first column even to count rows, so that column is an empty dummy.
    info.addResultColumn("unread", DuckDBColumnType.BOOLEAN);
    for (NestedField column : columns) {
      try (DuckDBLogicalType type = ColumnTransport.of(column.type()).logicalType()) {
        info.addResultColumn(name(column), type);
      }
    }
    // DuckDB orders joins by the number of rows.
    Optional.ofNullable(table.currentSnapshot())
        .map(Snapshot::summary)
        .map(summary -> summary.get(SnapshotSummary.TOTAL_RECORDS_PROP))
        .ifPresent(rows -> info.setCardinality(Long.parseLong(rows), false));
    return table;
  }

  @Override
  public RowScan init(DuckDBTableFunctionInitInfo info) throws Exception {
    info.setMaxThreads(1);
    List<RowScan.Wanted> wanted = new ArrayList<>();
    for (int vector = 0; vector < info.getColumnCount(); vector++) {
      long index = info.getColumnIndex(vector);
      if (index > 0) {
        wanted.add(new RowScan.Wanted(vector, columns.get((int) index - 1)));
      }
    }
    Schema projection = projection(wanted.stream().map(column -> name(column.field())).toList());
    return reading(() -> new RowScan(table, projection, wanted, filter));
  }

  @Override
  public long apply(DuckDBTableFunctionCallInfo info, DuckDBDataChunkWriter chunk)
      throws Exception {
    return reading(() -> info.<RowScan>getInitData().fill(chunk));
  }

  private <T> T reading(Callable<T> step) throws Exception {
    // DuckDB's threads have no context class loader, and Iceberg loads classes by name.
    Thread.currentThread().setContextClassLoader(DuckDbTable.class.getClassLoader());
    try {
      return step.call();
    } catch (IOException | RuntimeException | Error e) {
      failure = describe(e);
      throw e;
    }
  }

  private static String name(NestedField column) {
    return "c" + column.fieldId();
  }
}
