package dev.thaw.sqlshell;

import static java.util.stream.Collectors.joining;

import dev.thaw.storage.failure.ErrorCauses;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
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
 * An Iceberg table as a DuckDB view over a table function. DuckDB says which columns it needs, and
 * stops asking when it has enough rows, so nothing is copied first.
 */
final class DuckDbTable implements DuckDBTableFunction<Table, RowScan, Void> {
  private final TableIdentifier id;
  private final Table table;
  private final Expression filter;
  private final List<NestedField> columns;
  private volatile @Nullable String failure;

  DuckDbTable(TableIdentifier id, Table table, Expression filter) {
    this.id = id;
    this.table = table;
    this.filter = filter;
    this.columns = table.schema().columns();
  }

  void createView(DuckDbEngine engine, String function) throws SQLException {
    engine.register(function, this);
    engine.execute(
        "CREATE VIEW %s.%s AS SELECT %s FROM %s()"
            .formatted(
                id.namespace(),
                DuckDbEngine.identifier(id.name()),
                IntStream.range(0, columns.size())
                    .mapToObj(
                        i ->
                            SqlTypes.restore(columns.get(i).type(), function + ".c" + i)
                                + " AS "
                                + DuckDbEngine.identifier(columns.get(i).name()))
                    .collect(joining(", ")),
                function));
  }

  /** Returns why reading failed. DuckDB itself passes on only a stack trace as text. */
  Optional<String> failure() {
    return Optional.ofNullable(failure);
  }

  @Override
  public Table bind(DuckDBTableFunctionBindInfo info) throws SQLException {
    // DuckDB reads the first column even to count rows, so that column is an empty dummy.
    info.addResultColumn("unread", DuckDBColumnType.BOOLEAN);
    for (int i = 0; i < columns.size(); i++) {
      try (DuckDBLogicalType type = ColumnTransport.of(columns.get(i).type()).logicalType()) {
        info.addResultColumn("c" + i, type);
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
    return reading(() -> new RowScan(table, wanted, filter));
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
      LoggerFactory.getLogger(DuckDbTable.class).debug("Cannot read {}", id, e);
      failure = "cannot read " + id + ": " + ErrorCauses.describe(e);
      throw e;
    }
  }
}
