package dev.thaw.storage.table.progress;

import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * A text that changes whenever an archive's rows change in another way than by archiving,
 * compaction or retention: by SQL, a rollback, retyping or the loss of a file. What is made from
 * the rows can tell by it that it is out of date, also after the snapshots have expired.
 */
public final class ArchiveRevision {
  private static final String PROPERTY = "thaw.archive.revision";
  private static final String FIRST = "0";

  private ArchiveRevision() {}

  /** It is the stored one, unless the rows have changed since Thaw's last commit. */
  public static String of(TableMetadata table) {
    String lastOwn = table.properties().get(ProgressFormat.SNAPSHOT_ID);
    Snapshot snapshot = table.currentSnapshot();
    Long id = snapshot == null ? null : snapshot.snapshotId();
    while (snapshot != null
        && DataOperations.REPLACE.equals(snapshot.operation())
        && !ProgressFormat.isIn(snapshot.summary())) {
      id = snapshot.parentId();
      snapshot = id == null ? null : table.snapshot(id);
    }
    return Objects.equals(Objects.toString(id, null), lastOwn)
        ? table.property(PROPERTY, FIRST)
        : "snapshot-" + id;
  }

  /** Returns the metadata with its revision stored, for a commit by Thaw to build on. */
  public static TableMetadata kept(TableMetadata table) {
    String revision = of(table);
    return revision.equals(table.property(PROPERTY, FIRST)) ? table : with(table, revision);
  }

  /** Returns the metadata for a commit by Thaw that changes rows. */
  public static TableMetadata next(TableMetadata table) {
    return with(table, UUID.randomUUID().toString());
  }

  private static TableMetadata with(TableMetadata table, String revision) {
    return TableMetadata.buildFrom(table).setProperties(Map.of(PROPERTY, revision)).build();
  }
}
