package dev.thaw.storage.archive.commit;

import dev.thaw.storage.table.index.FileIndex;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;

/**
 * A table that archivers write, as its clean-up sees it: an archive, or its latest rows. Its files
 * have Thaw's names, and its commits respect a fence. For one thread.
 *
 * <p>The fence shuts out stalled writers: no commit accepts a file that was begun at or below this
 * sequence number of the table. {@code FileNames} puts that number in each name.
 */
public interface FencedTable {
  String FENCE = "thaw.fence";

  Table iceberg();

  default TableMetadata metadata() {
    return ((HasTableOperations) iceberg()).operations().current();
  }

  default long fence() {
    return metadata().propertyAsLong(FENCE, -1);
  }

  /** The data files as of the last reload or commit. */
  FileIndex index();

  /** Loads the latest state, and checks that it is still safe to build on. */
  void reload();

  /** Whether the snapshot says how far the table is, as each of Thaw's does. */
  boolean isOwn(Snapshot snapshot);

  void raiseFence(long number);

  /** Commits an edit that makes no snapshot. It may be made twice, so it must be idempotent. */
  void edit(Consumer<TableMetadata.Builder> edit);

  /** Commits a snapshot with the same rows, if {@code plan} finds one to make after a reload. */
  void restate(Supplier<Optional<Function<Table, SnapshotUpdate<?>>>> plan);
}
