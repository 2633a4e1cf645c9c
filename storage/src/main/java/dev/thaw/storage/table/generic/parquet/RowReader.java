package dev.thaw.storage.table.generic.parquet;

import dev.thaw.storage.failure.UnreadableColumnException;
import java.util.List;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.parquet.ParquetValueReader;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.page.PageReadStore;

/** The root of a tree of readers. It names the column that fails, unless a deeper reader has. */
final class RowReader {
  private final GenericRecord template;
  private final ParquetValueReader<?>[] columns;

  RowReader(Types.StructType row, List<ParquetValueReader<?>> columns) {
    this.template = GenericRecord.create(row);
    this.columns = columns.toArray(ParquetValueReader<?>[]::new);
  }

  void start(PageReadStore rowGroup) {
    for (int i = 0; i < columns.length; i++) {
      try {
        columns[i].setPageSource(rowGroup);
      } catch (RuntimeException e) {
        throw named(i, e);
      }
    }
  }

  Record next() {
    Record row = template.copy();
    for (int i = 0; i < columns.length; i++) {
      try {
        row.set(i, columns[i].read(null));
      } catch (RuntimeException e) {
        throw named(i, e);
      }
    }
    return row;
  }

  private UnreadableColumnException named(int column, RuntimeException failure) {
    return UnreadableColumnException.of(template.struct().fields().get(column).name(), failure);
  }
}
