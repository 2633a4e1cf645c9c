package dev.thaw.storage.table.write;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.codec.batch.ColumnBatch;
import dev.thaw.codec.batch.LeafCursor;
import dev.thaw.codec.batch.LeafValues;
import dev.thaw.storage.record.ColumnBounds;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.RowGroupLeaves;
import dev.thaw.storage.table.parquet.StoredChunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.io.FileIO;

/**
 * Copies all rows of one of Thaw's own files to a {@link DataFileFanout}, without making objects of
 * them. A large row group goes as it is stored, and a small one as values and levels. Files that
 * need more than that, such as a widened type or a deleted row, are left to the generic reader.
 */
public final class ColumnarCopy {
  private final IndexedFile file;
  private final RowFormat format;
  private final DataFileFanout out;
  private final ColumnBatch batch;

  private ColumnarCopy(IndexedFile file, RowFormat format, DataFileFanout out) {
    this.file = file;
    this.format = format;
    this.out = out;
    this.batch = out.batchFor(format);
  }

  /** Returns false, and has then written nothing, if the file cannot be copied in this way. */
  public static boolean tryCopy(FileIO io, IndexedFile file, RowFormat format, DataFileFanout out) {
    return file.file().format() == FileFormat.PARQUET
        && file.deletes().isEmpty()
        && new ColumnarCopy(file, format, out).copy(RowGroupLeaves.of(io, file.file()));
  }

  private boolean copy(List<RowGroupLeaves> groups) {
    if (groups.isEmpty()
        || !groups.stream().allMatch(group -> group.isWrittenByThaw() && group.isDecodable())) {
      return false;
    }
    Optional<List<MissingLeaf>> missing = MissingLeaf.of(batch, groups.get(0).fieldIds());
    if (missing.isEmpty()) {
      return false;
    }
    for (RowGroupLeaves group : groups) {
      try (group) {
        List<LeafMover> movers = movers(group);
        // All groups have the file's schema, so only the first can fail this.
        if (group == groups.get(0) && !movers.stream().allMatch(LeafMover::isExact)) {
          return false;
        }
        if (!(missing.get().isEmpty() && copyStored(group))) {
          moveRows(group.rows(), movers, missing.get());
        }
      }
    }
    return true;
  }

  private List<LeafMover> movers(RowGroupLeaves group) {
    List<LeafMover> movers = new ArrayList<>();
    for (LeafValues leaf : batch.leaves()) {
      LeafCursor cursor = group.cursor(leaf.fieldId);
      if (cursor != null) {
        movers.add(new LeafMover(cursor, leaf, leaf.fieldId == format.formId(), 0));
      }
    }
    return movers;
  }

  private void moveRows(long rows, List<LeafMover> movers, List<MissingLeaf> missing) {
    for (long row = 0; row < rows; row++) {
      for (LeafMover mover : movers) {
        mover.moveRow();
      }
      for (MissingLeaf leaf : missing) {
        leaf.addRow();
      }
      out.endRow();
    }
    if (!movers.stream().allMatch(LeafMover::isAtEnd)) {
      throw new IllegalStateException(file.location() + " has more values than its rows need");
    }
  }

  private boolean copyStored(RowGroupLeaves group) {
    DataFile data = file.file();
    // Thaw's writer names a sort order only after it has seen the offsets rise.
    if (group.storedBytes() < format.options().rowGroupBytes() / 4
        || data.specId() != format.spec().specId()
        || requireNonNullElse(data.sortOrderId(), 0) == 0) {
      return false;
    }
    Map<Integer, StoredChunk> byId = group.chunks();
    List<StoredChunk> chunks =
        Arrays.stream(batch.leaves()).map(leaf -> requireNonNull(byId.get(leaf.fieldId))).toList();
    ColumnBounds offsets = requireNonNull(byId.get(format.offsetId())).bounds();
    ColumnBounds partitions = requireNonNull(byId.get(format.partitionId())).bounds();
    if (!format.options().canCopy(chunks)
        || !partitions.isSingle()
        || offsets.equals(ColumnBounds.UNKNOWN)) {
      return false;
    }
    PartitionKey key = format.newKey();
    for (int i = 0; i < key.size(); i++) {
      key.set(i, data.partition().get(i, format.spec().javaClasses()[i]));
    }
    FileKey target = new FileKey(format, (int) partitions.min(), key, false);
    IntFunction<LeafCursor> values =
        leaf -> requireNonNull(group.cursor(batch.leaves()[leaf].fieldId));
    out.writeDirectly(target, copy -> copy.copyRowGroup(chunks, group.rows(), offsets, values));
    return true;
  }
}
