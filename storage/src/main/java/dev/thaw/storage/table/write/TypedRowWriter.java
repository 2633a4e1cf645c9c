package dev.thaw.storage.table.write;

import dev.thaw.codec.TypedRow;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Writes rows of one format, each with its typed columns added. */
public final class TypedRowWriter {
  private final Table table;
  private final PartitionSpecUpdater partitioning;
  private final RowFormat base;

  private @Nullable Schema typedSchema;
  private RowFormat format;
  private Record row;
  private int[] kept = new int[0];

  public TypedRowWriter(Table table, PartitionSpecUpdater partitioning, RowFormat base) {
    this.table = table;
    this.partitioning = partitioning;
    this.base = base;
    this.format = base;
    this.row = base.newRow();
  }

  public void write(Record baseRow, TypedRow typed, DataFileFanout files) {
    if (typed.schema() != typedSchema || typed.filledThrough() != format.filledThrough()) {
      adopt(typed.schema(), typed.filledThrough());
    }
    for (int i = 0; i < kept.length; i++) {
      row.set(i, baseRow.get(kept[i]));
    }
    for (int i = 0; i < typed.values().size(); i++) {
      row.set(kept.length + i, typed.values().get(i));
    }
    files.write(format, row);
  }

  private void adopt(Schema typed, int filledThrough) {
    // The column to partition by may have just appeared.
    partitioning.applyTo(table);
    Types.StructType now = table.schema().asStruct();
    List<Types.NestedField> others = new ArrayList<>();
    for (Types.NestedField column : base.schema().columns()) {
      Types.NestedField current = now.field(column.fieldId());
      if (current != null && typed.findField(column.fieldId()) == null) {
        // A typed column may have taken over the name that this one had.
        others.add(Types.NestedField.from(column).withName(current.name()).build());
      }
    }
    kept = others.stream().mapToInt(column -> base.position(column.fieldId())).toArray();
    format =
        new RowFormat(
            table,
            Stream.concat(others.stream(), typed.columns().stream()).toList(),
            filledThrough);
    row = format.newRow();
    typedSchema = typed;
  }
}
