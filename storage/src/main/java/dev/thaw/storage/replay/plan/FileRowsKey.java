package dev.thaw.storage.replay.plan;

import dev.thaw.storage.failure.UnreadableFileException;
import dev.thaw.storage.replay.cache.SortedRun;
import dev.thaw.storage.table.index.IndexedFile;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * The records of a data file, or of the row group that starts at {@code start}. It names no
 * snapshot, so a commit leaves the caches warm, but a new delete file does not.
 *
 * @param reading how rows become records
 */
record FileRowsKey(
    UUID table, RecordSource.Key reading, String file, List<String> deletes, long start) {
  private static final long WHOLE_FILE = -1;

  /** The same rows, of one partition only. */
  record Share(FileRowsKey part, int partition) implements SortedRun.Key, OffsetTreeCache.Key {}

  static FileRowsKey of(TableFiles table, IndexedFile file) {
    List<String> deletes =
        file.deletes().stream()
            .map(delete -> delete.location() + "#" + delete.contentOffset())
            .sorted()
            .toList();
    return new FileRowsKey(
        table.table(), table.rows().key(file), file.file().location(), deletes, WHOLE_FILE);
  }

  FileRowsKey rowGroup(long groupStart) {
    return new FileRowsKey(table, reading, file, deletes, groupStart);
  }

  /** Runs a read, and names the file if it fails. */
  <T> T reading(Supplier<T> read) {
    try {
      return read.get();
    } catch (UnreadableFileException e) {
      // It may name a delete file.
      throw e;
    } catch (RuntimeException e) {
      throw new UnreadableFileException(file, e);
    }
  }
}
