package dev.thaw.storage.table.write;

import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.ThawLayout;
import dev.thaw.storage.table.parquet.StoredChunk;
import dev.thaw.storage.table.write.parquet.ColumnarWriter;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;

/** A new Parquet file, for rows of one Kafka partition and one partition of the table. */
final class NewDataFile implements Closeable {
  private final FileKey target;
  private final SortOrder byOffset;
  private final ColumnarWriter writer;
  private long lastOffset = -1;
  private boolean sorted = true;

  NewDataFile(Table table, FileKey target) {
    RowFormat format = target.format();
    int partition = target.partition();
    String offset = table.schema().findColumnName(ThawLayout.fieldId(table, ThawLayout.OFFSET));
    this.target = target;
    this.byOffset =
        table.sortOrders().values().stream()
            .filter(SortOrder.builderFor(table.schema()).asc(offset).build()::sameOrder)
            .findFirst()
            .orElse(SortOrder.unsorted());
    // Other partition values stay out of the path: they are users' data, of any length.
    String name = FileNames.of(table).nextDataFile(format.filledThrough(), target.isLate());
    String location =
        table
            .locationProvider()
            .newDataLocation(ThawLayout.PARTITION + "=" + partition + "/" + name);
    this.writer = new ColumnarWriter(format.options(), table.io().newOutputFile(location));
  }

  void write(LeafValues[] leaves, int rows) {
    noteOffsets(leaves, rows);
    writer.encode(leaves, rows);
    endRowGroupIfFull();
  }

  /** Nothing may use the file or the leaves until the result has been awaited. */
  BackgroundEncoding startWriting(LeafValues[] leaves, int rows) {
    noteOffsets(leaves, rows);
    writer.beginRowGroup();
    return BackgroundEncoding.start(() -> writer.encode(leaves, rows));
  }

  /** The group's offsets must rise. */
  void copyRowGroup(
      List<StoredChunk> chunks, long rows, ColumnBounds offsets, IntFunction<LeafCursor> values) {
    sorted &= offsets.min() > lastOffset;
    lastOffset = offsets.max();
    writer.copyRowGroup(chunks, rows, values);
  }

  void endRowGroupIfFull() {
    if (writer.isRowGroupFull()) {
      writer.endRowGroup();
    }
  }

  /** Frees the memory that {@link #heldBytes} counts. */
  void endRowGroup() {
    writer.endRowGroup();
  }

  long heldBytes() {
    return writer.heldBytes();
  }

  long length() {
    return writer.length();
  }

  DataFile finish() {
    DataFiles.Builder entry = writer.finish(DataFiles.builder(target.spec()));
    if (target.spec().isPartitioned()) {
      entry.withPartition(target.key());
    }
    return entry.withSortOrder(sorted ? byOffset : SortOrder.unsorted()).build();
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }

  private void noteOffsets(LeafValues[] leaves, int rows) {
    for (LeafValues leaf : leaves) {
      if (leaf.fieldId == target.format().offsetId()) {
        for (int row = 0; row < rows; row++) {
          sorted &= leaf.values[row] > lastOffset;
          lastOffset = leaf.values[row];
        }
      }
    }
  }
}
