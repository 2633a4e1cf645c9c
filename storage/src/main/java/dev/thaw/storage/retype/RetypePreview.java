package dev.thaw.storage.retype;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.TypedColumns;
import dev.thaw.storage.generic.FileRows;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.layout.ThawLayout;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types.NestedField;

/**
 * What retyping would take from a table's rows.
 *
 * @param checked how many of the {@code rows} were looked at
 * @param emptied by name, in how many of those a column has a value that it would lose
 */
public record RetypePreview(long checked, long rows, Map<String, Long> emptied) {
  /**
   * It changes nothing. Of more than {@code maxRows} rows, it looks at files from all over the
   * table.
   */
  public static RetypePreview of(
      String topic,
      Table table,
      List<IndexedFile> files,
      ColumnSettings settings,
      SchemaRegistry registry,
      long from,
      long maxRows) {
    long rows = files.stream().mapToLong(file -> file.file().recordCount()).sum();
    Schema schema = table.schema();
    TypedColumns columns = new TypedColumns(TableCopy.of(table), settings, registry);
    StoredRecords records = new StoredRecords(topic, table, schema);
    FileRows reader = new FileRows(table);
    Map<String, Long> emptied = new TreeMap<>();
    long checked = 0;
    long stride = 1 + rows / maxRows;
    for (int i = 0; i < files.size(); i += Math.toIntExact(stride)) {
      checked += files.get(i).file().recordCount();
      reader.read(
          files.get(i),
          schema,
          row -> {
            if (records.timestampOf(row) >= from) {
              compare(
                  row,
                  columns.decode(records.of(row)).values(),
                  id -> emptied.merge(schema.findColumnName(id), 1L, Long::sum));
            }
          });
    }
    emptied.remove(ThawLayout.ERROR);
    return new RetypePreview(checked, rows, emptied);
  }

  /** A field that the new row lacks altogether is not typing's, and stays. */
  private static void compare(Record stored, Record typed, IntConsumer lost) {
    List<NestedField> fields = typed.struct().fields();
    for (int i = 0; i < fields.size(); i++) {
      NestedField old = stored.struct().field(fields.get(i).fieldId());
      Object before = old == null ? null : stored.getField(old.name());
      if (before != null && typed.get(i) == null) {
        lost.accept(fields.get(i).fieldId());
      } else if (before instanceof Record struct) {
        compare(struct, (Record) typed.get(i), lost);
      }
    }
  }
}
