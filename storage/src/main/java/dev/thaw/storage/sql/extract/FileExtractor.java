package dev.thaw.storage.sql.extract;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.table.generic.GenericReader;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.CheckedInputFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.parquet.ParquetMetricsRowGroupFilter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.MessageType;
import org.roaringbitmap.RoaringBitmap;

/** Makes the extract of one data file. Threads can share it. */
final class FileExtractor {
  record Extract(Path file, MessageType schema, Set<Integer> columnIds, boolean hasDeletedRows) {}

  private static final long FEW_DELETES = 100_000;

  private final FileIO io;
  private final GenericReader reader;
  private final Schema projection;
  private final AtomicLong bytesLeft;

  FileExtractor(Table table, Schema projection, long maxBytes) {
    this.io = table.io();
    this.reader = new GenericReader(table);
    this.projection = projection;
    this.bytesLeft = new AtomicLong(maxBytes);
  }

  /** Returns nothing if the filter excludes every row group. */
  Optional<Extract> extract(FileScanTask task, Expression filter, Path target) {
    DataFile file = task.file();
    if (file.format() != FileFormat.PARQUET || file.recordCount() > Integer.MAX_VALUE) {
      throw new NotExtractableException(file.location() + " is not Parquet, or has too many rows");
    }
    try {
      CheckedInputFile input =
          new CheckedInputFile(io.newInputFile(file), file.recordCount(), reader.foreignIds());
      ExtractColumns columns =
          new ExtractColumns(input.schema(), projection, task, reader.foreignIds().mapping());
      List<BlockMetaData> groups = rowGroups(input, columns, filter);
      if (groups.isEmpty()) {
        return Optional.empty();
      }
      reserveSpace(groups, columns);
      RoaringBitmap deleted = deletedRows(task, groups);
      try (SeekableInputStream pages = input.newStream();
          ExtractWriter writer = new ExtractWriter(target, columns)) {
        for (BlockMetaData group : groups) {
          writer.copy(group, pages, deleted);
        }
        writer.finish();
      }
      return Optional.of(new Extract(target, columns.schema(), columns.ids(), !deleted.isEmpty()));
    } catch (NotExtractableException e) {
      throw new NotExtractableException(file.location() + ": " + e.getMessage());
    } catch (IOException e) {
      throw new UnreadableFileException(file.location(), e);
    } catch (RuntimeException e) {
      throw UnreadableFileException.of(file.location(), e);
    }
  }

  private List<BlockMetaData> rowGroups(
      CheckedInputFile input, ExtractColumns columns, Expression filter) throws IOException {
    try (ParquetFileReader footer = input.open(columns.storedLeaves())) {
      List<BlockMetaData> groups =
          footer.getRowGroups().stream().filter(group -> group.getRowCount() > 0).toList();
      if (filter.op() == Expression.Operation.TRUE) {
        return groups;
      }
      ParquetMetricsRowGroupFilter statistics =
          new ParquetMetricsRowGroupFilter(projection, filter);
      return columns
          .schemaForStatistics(filter)
          .map(ids -> groups.stream().filter(group -> statistics.shouldRead(ids, group)).toList())
          .orElse(groups);
    }
  }

  private void reserveSpace(List<BlockMetaData> groups, ExtractColumns columns) {
    long bytes =
        groups.stream()
            .flatMap(group -> columns.storedChunks(group).stream())
            .mapToLong(ColumnChunkMetaData::getTotalSize)
            .sum();
    if (bytesLeft.addAndGet(-bytes) < 0) {
      throw new NotExtractableException("the temporary folder has too little room");
    }
  }

  /** The result is right only for the rows of these groups. */
  private RoaringBitmap deletedRows(FileScanTask task, List<BlockMetaData> groups) {
    IndexedFile file = IndexedFile.of(task.file()).withDeletes(task.deletes());
    if (!file.hasEqualityDeletes()) {
      return reader.deletedRows(file, new Range(0, task.file().recordCount()));
    }
    if (task.deletes().stream().mapToLong(DeleteFile::recordCount).sum() <= FEW_DELETES) {
      return rowsDeletedByKey(file, groups);
    }
    // Each read holds all its deleted keys on the heap.
    synchronized (this) {
      return rowsDeletedByKey(file, groups);
    }
  }

  /** The generic reader compares the keys, and gives the positions of the rows that are left. */
  private RoaringBitmap rowsDeletedByKey(IndexedFile file, List<BlockMetaData> groups) {
    RoaringBitmap deleted = new RoaringBitmap();
    var starts = groups.stream().mapToLong(BlockMetaData::getStartingPos).summaryStatistics();
    reader.read(
        file,
        starts.getMin(),
        starts.getMax() - starts.getMin() + 1,
        new Schema(MetadataColumns.ROW_POSITION),
        row -> deleted.add(Math.toIntExact(row.get(0, Long.class))));
    deleted.flip(0, file.file().recordCount());
    return deleted;
  }
}
