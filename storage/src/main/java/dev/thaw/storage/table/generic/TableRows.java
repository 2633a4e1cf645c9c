package dev.thaw.storage.table.generic;

import dev.thaw.storage.table.generic.parquet.RowRequest;
import dev.thaw.storage.table.index.FileStatistics;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.function.Function;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.io.CloseableIterable;

/** Reads a table as it is now, for a query. It opens only the files that a filter leaves. */
public final class TableRows {
  private TableRows() {}

  /**
   * The result may have rows that the filter excludes, and more fields after the projection's. The
   * projection must have the filter's columns.
   */
  public static CloseableIterable<Record> open(Table table, Schema projection, Expression filter) {
    GenericReader files = new GenericReader(table);
    CloseableIterable<FileScanTask> tasks = plan(table, filter);
    Function<FileScanTask, CloseableIterable<Record>> open =
        task ->
            files.open(
                IndexedFile.of(task.file()).withDeletes(task.deletes()),
                RowRequest.ofWhole(task.file(), projection, residual(task, filter)));
    CloseableIterable<Record> rows =
        CloseableIterable.concat(CloseableIterable.transform(tasks, open));
    return CloseableIterable.combine(
        rows,
        () -> {
          try (tasks) {
            rows.close();
          }
        });
  }

  /** Iceberg's planner believes all statistics, and some may be wrong, so it gets no filter. */
  public static CloseableIterable<FileScanTask> plan(Table table, Expression filter) {
    if (filter.op() == Expression.Operation.TRUE) {
      return table.newScan().planFiles();
    }
    InclusiveMetricsEvaluator statistics = new InclusiveMetricsEvaluator(table.schema(), filter);
    return CloseableIterable.filter(
        table.newScan().includeColumnStats().planFiles(),
        task ->
            residual(task, filter).op() != Expression.Operation.FALSE
                && statistics.eval(FileStatistics.trusted(table, task.file()).file()));
  }

  /** Returns what is left of the filter, given the file's partition. */
  public static Expression residual(FileScanTask task, Expression filter) {
    return ResidualEvaluator.of(task.spec(), filter, true).residualFor(task.partition());
  }
}
