package dev.thaw.storage.table.generic;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.ForeignIds;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/** The records of a table whose columns say their partitions and offsets. */
public final class ArchiveRecordSource implements RecordSource {
  private final GenericReader rows;
  private final Schema projection;
  private final RowConverter converter;
  private final Object key;

  /** {@code key} must differ for converters that give different records. */
  public ArchiveRecordSource(Table table, Schema projection, RowConverter converter, Object key) {
    this.rows = new GenericReader(table);
    this.projection = projection;
    this.converter = converter;
    this.key = key;
  }

  @Override
  public Object key(IndexedFile file) {
    return key;
  }

  @Override
  public ForeignIds foreignIds() {
    return rows.foreignIds();
  }

  @Override
  public void read(IndexedFile file, long start, long length, Sink sink) {
    rows.read(
        file,
        start,
        length,
        projection,
        converter.storedFields(),
        record -> {
          int partition = converter.places().partition(record);
          if (partition >= 0) {
            sink.accept(partition, converter.convert(record));
          }
        });
  }
}
