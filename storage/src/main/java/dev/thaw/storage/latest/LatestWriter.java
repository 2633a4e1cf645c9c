package dev.thaw.storage.latest;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.latest.LiveFiles.LiveFile;
import dev.thaw.storage.table.layout.FileNames;
import dev.thaw.storage.table.layout.TableLayout;
import dev.thaw.storage.table.write.PositionDeleteFiles;
import dev.thaw.storage.table.write.parquet.ColumnarWriter;
import dev.thaw.storage.table.write.parquet.FileOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Writes latest rows to data files of a bounded size, for the caller to commit. For one thread. */
public final class LatestWriter implements AutoCloseable {
  private static final int BATCH_ROWS = 2048;
  private static final int BATCH_BYTES = 512 << 10;

  private final Table table;
  private final long fileSize;
  private final FileOptions options;
  private final List<DataFile> finished = new ArrayList<>();
  private @Nullable ColumnarWriter open;

  /** A caller adds one row to this, and then calls {@link #endRow}. */
  final ColumnBatch batch;

  /** {@code schema} is the one that the table has, or is about to get. */
  public LatestWriter(Table table, Schema schema, long fileSize) {
    this.table = table;
    this.fileSize = fileSize;
    TableMetadata next =
        LatestLayout.withSchema(((HasTableOperations) table).operations().current(), schema);
    Table rules = new BaseTable(new StaticTableOperations(next, table.io(), null), table.name());
    this.options = new FileOptions(rules, schema, TableLayout.ABSENT);
    this.batch = new ColumnBatch(schema);
  }

  /** Writes one delete file for those rows, by the locations of their files, if there are any. */
  public static List<DeleteFile> deletes(Table table, Map<String, RoaringBitmap> positions) {
    // A delete applies only within its partition spec, and a view's scratch files have another.
    PartitionSpec first = requireNonNull(table.specs().get(0));
    return positions.values().stream().allMatch(RoaringBitmap::isEmpty)
        ? List.of()
        : List.of(PositionDeleteFiles.write(table, first, null, positions));
  }

  /** Adds the live rows of one of the table's own files. */
  public void copy(LiveFile file) {
    RowCopy.ofOwn(table, batch.schema(), batch).copy(file.file(), file.live(), row -> endRow());
  }

  public List<DataFile> finish() {
    writeBatch();
    endFile();
    return finished;
  }

  /** An unfinished file belongs to no snapshot, and is left for clean-up. */
  @Override
  public void close() {
    try {
      if (open != null) {
        open.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void endRow() {
    batch.endRow();
    long bytes = 0;
    for (LeafValues leaf : batch.leaves()) {
      bytes += leaf.usedBytes();
    }
    if (batch.rows() >= BATCH_ROWS || bytes >= BATCH_BYTES) {
      writeBatch();
    }
  }

  private void writeBatch() {
    if (batch.rows() == 0) {
      return;
    }
    if (open == null) {
      String name = FileNames.of(table).nextDataFile(0, false);
      open =
          new ColumnarWriter(
              options, table.io().newOutputFile(table.locationProvider().newDataLocation(name)));
    }
    open.encode(batch.leaves(), batch.rows());
    batch.clearAndTrim();
    if (open.isRowGroupFull()) {
      open.endRowGroup();
    }
    if (open.length() >= fileSize) {
      endFile();
    }
  }

  private void endFile() {
    if (open != null) {
      finished.add(open.finish(DataFiles.builder(table.spec())).build());
      open = null;
    }
  }
}
