package dev.thaw.storage.runs;

import dev.thaw.storage.generic.RowSource;
import dev.thaw.storage.index.IndexedFile;
import dev.thaw.storage.parquet.RowGroup;
import java.util.function.Consumer;

/** A file or a row group, to be read for a sorted copy. */
record Unsorted(PartKey key, Consumer<RowSource.Sink> rows) {
  static Unsorted of(TableFiles table, IndexedFile file) {
    return new Unsorted(
        PartKey.of(table, file),
        sink -> table.rows().read(file, 0, file.file().fileSizeInBytes(), sink));
  }

  static Unsorted of(TableFiles table, IndexedFile file, RowGroup group) {
    return new Unsorted(
        PartKey.of(table, file).rowGroup(group.start()),
        sink -> table.rows().read(file, group.start(), group.length(), sink));
  }
}
