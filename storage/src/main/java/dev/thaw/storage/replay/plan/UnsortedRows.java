package dev.thaw.storage.replay.plan;

import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.RowGroup;
import java.util.function.Consumer;

/** A file or a row group, to be read for a sorted copy. */
record UnsortedRows(FileRowsKey key, Consumer<RecordSource.Sink> rows) {
  static UnsortedRows of(TableFiles table, IndexedFile file) {
    return new UnsortedRows(
        FileRowsKey.of(table, file),
        sink -> table.rows().read(file, 0, file.file().fileSizeInBytes(), sink));
  }

  static UnsortedRows of(TableFiles table, IndexedFile file, RowGroup group) {
    return new UnsortedRows(
        FileRowsKey.of(table, file).rowGroup(group.start()),
        sink -> table.rows().read(file, group.start(), group.length(), sink));
  }
}
