package dev.thaw.sqlshell;

import dev.thaw.storage.table.generic.TableRows;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBDataChunkWriter;
import org.duckdb.DuckDBTableFunctionState;

/** One pass of the generic reader over some of a table's columns. DuckDB closes it. */
final class RowScan implements DuckDBTableFunctionState {
  /** A chunk's text is outside DuckDB's memory limit, so large values make a short chunk. */
  private static final long MAX_CHUNK_TEXT = 16 << 20;

  /** A column, and its place in DuckDB's chunks. */
  record Wanted(int vector, NestedField field) {}

  private record Copy(int position, ColumnTransport transport, int vector) {}

  private final List<Copy> copies;
  private final CloseableIterable<Record> source;
  private final CloseableIterator<Record> rows;

  RowScan(Table table, Schema projection, List<Wanted> wanted, Expression filter) {
    copies =
        wanted.stream()
            .map(
                column ->
                    new Copy(
                        projection.columns().indexOf(column.field()),
                        ColumnTransport.of(column.field().type()),
                        column.vector()))
            .toList();
    source = TableRows.open(table, projection, filter);
    rows = source.iterator();
  }

  /** Returns how many rows it wrote: none at the end. */
  int fill(DuckDBDataChunkWriter chunk) {
    long capacity = chunk.capacity();
    long text = 0;
    int count = 0;
    for (; count < capacity && text < MAX_CHUNK_TEXT && rows.hasNext(); count++) {
      Record row = rows.next();
      for (Copy copy : copies) {
        Object value = row.get(copy.position());
        if (value == null) {
          chunk.vector(copy.vector()).setNull(count);
        } else {
          text += copy.transport().write(chunk.vector(copy.vector()), count, value);
        }
      }
    }
    return count;
  }

  @Override
  public void close() throws IOException {
    try (source) {
      rows.close();
    }
  }
}
