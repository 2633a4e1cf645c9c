package dev.thaw.storage.latest;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.storage.table.generic.FieldAccessor;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.write.PickedLeaves;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Adds chosen rows of a file to a batch with some columns of the latest rows. The file is one of
 * the archive or of the latest rows. It moves stored values where it can, and else makes objects.
 */
final class RowCopy {
  private final Table table;
  private final GenericReader reader;
  private final ColumnBatch batch;
  private final PickedLeaves.Mapping mapping;
  private final Schema projection;
  private final List<@Nullable FieldAccessor> fields = new ArrayList<>();

  private RowCopy(Table table, Schema stored, ColumnBatch batch, PickedLeaves.Mapping mapping) {
    this.table = table;
    this.reader = new GenericReader(table, table.io(), mapping.stored());
    this.batch = batch;
    this.mapping = mapping;
    this.projection = TypeUtil.join(stored, new Schema(MetadataColumns.ROW_POSITION));
    for (NestedField column : batch.schema().columns()) {
      int id = column.fieldId() - mapping.idShift();
      fields.add(id > 0 ? FieldAccessor.of(projection, id) : null);
    }
  }

  /** {@code schema} is the one that the table has, or is about to get. */
  static RowCopy ofOwn(Table latest, Schema schema, ColumnBatch batch) {
    return new RowCopy(
        latest, batch.schema(), batch, new PickedLeaves.Mapping(schema, 0, Set.of()));
  }

  /** The caller fills the columns that the archive does not have. */
  static RowCopy ofArchive(ChangeSource source, ColumnBatch batch) {
    LatestColumns columns = source.columns();
    return new RowCopy(
        source.rows(),
        columns.sourceOf(batch.schema().columns()),
        batch,
        new PickedLeaves.Mapping(columns.source(), LatestLayout.ID_SHIFT, columns.lifted()));
  }

  /** Calls {@code endRow} with each row's position, once the batch has the row. */
  void copy(IndexedFile file, RoaringBitmap positions, IntConsumer endRow) {
    if (!PickedLeaves.tryCopy(table.io(), file.file(), positions, mapping, batch, endRow)) {
      read(
          file,
          positions,
          (row, position) -> {
            add(row);
            endRow.accept(position);
          });
    }
  }

  /** Passes on generic rows of the batch's schema, and leaves the batch as it is. */
  void read(IndexedFile file, RoaringBitmap positions, ObjIntConsumer<Record> sink) {
    int positionColumn = projection.columns().size() - 1;
    Record row = GenericRecord.create(batch.schema());
    reader.read(
        file.withDeletes(List.of()),
        projection,
        stored -> {
          int position = Math.toIntExact((Long) stored.get(positionColumn));
          if (positions.contains(position)) {
            for (int i = 0; i < fields.size(); i++) {
              FieldAccessor field = fields.get(i);
              row.set(i, field == null ? null : field.get(stored));
            }
            sink.accept(row, position);
          }
        });
  }

  /** Adds a row that {@link #read} gave. */
  void add(Record row) {
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i) != null) {
        batch.addGeneric(i, row.get(i));
      }
    }
  }
}
