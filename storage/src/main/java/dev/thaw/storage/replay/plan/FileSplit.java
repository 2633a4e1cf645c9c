package dev.thaw.storage.replay.plan;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.table.index.IndexedFile;
import dev.thaw.storage.table.parquet.RowGroup;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A data file or one of its row groups, and how the generic reader reads its records. */
record FileSplit(Key key, Consumer<RecordSource.Sink> reader) {
  private static final long WHOLE_FILE = -1;

  /** It names no snapshot, so a commit leaves the caches warm, but a new delete file does not. */
  record Key(UUID table, RecordSource.Key source, String file, List<String> deletes, long start) {
    /** Each fetch looks up several keys, and hashing a layout is slow. */
    @Override
    public int hashCode() {
      return 31 * file.hashCode() + Long.hashCode(start);
    }

    /** Runs a read, and names the file if it fails. */
    <T> T namingFileOnFailure(Supplier<T> read) {
      try {
        return read.get();
      } catch (RuntimeException e) {
        throw UnreadableFileException.of(file, e);
      }
    }
  }

  /** What the split's file takes on the heap, with its key and its node. */
  static final int HEAP_BYTES = 1200;

  /** Names one partition's records in a split. */
  record PartitionKey(Key split, int partition) implements SubtreeCache.Key {}

  static FileSplit of(TableFiles table, IndexedFile file) {
    return new FileSplit(
        key(table, file, WHOLE_FILE),
        sink -> table.read(file, 0, file.file().fileSizeInBytes(), sink));
  }

  static FileSplit of(TableFiles table, IndexedFile file, RowGroup group) {
    // The split must not keep the row group's page indexes alive.
    long start = group.split().from();
    long length = group.split().size();
    return new FileSplit(key(table, file, start), sink -> table.read(file, start, length, sink));
  }

  private static Key key(TableFiles table, IndexedFile file, long start) {
    List<String> deletes =
        file.deletes().stream()
            .map(delete -> delete.location() + "#" + delete.contentOffset())
            .sorted()
            .toList();
    return new Key(
        table.table(),
        table.keyOf(table.source().key(file)),
        file.file().location(),
        deletes,
        start);
  }
}
