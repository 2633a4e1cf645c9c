package dev.thaw.storage.replay.settings;

import dev.thaw.storage.failure.UnusableTableException;
import java.time.Instant;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/** The state of a table that a topic is pinned to. */
public sealed interface AsOf {
  record SnapshotId(long id) implements AsOf {}

  record Time(Instant time) implements AsOf {}

  record Ref(String name, boolean isTag) implements AsOf {}

  default Snapshot snapshot(Table table) {
    Long id;
    String missing;
    if (this instanceof Ref wanted) {
      SnapshotRef ref = table.refs().get(wanted.name);
      id = ref != null && ref.isTag() == wanted.isTag ? ref.snapshotId() : null;
      missing = (wanted.isTag ? "tag " : "branch ") + wanted.name;
    } else if (this instanceof Time at) {
      id = SnapshotUtil.nullableSnapshotIdAsOfTime(table, at.time.toEpochMilli());
      missing = "snapshot as old as " + at.time;
    } else {
      id = ((SnapshotId) this).id;
      missing = "snapshot " + id;
    }
    Snapshot snapshot = id == null ? null : table.snapshot(id);
    if (snapshot == null) {
      throw new UnusableTableException(
          "table %s has no %s. Correct `as-of`. Expiry removes old snapshots, unless they have a tag"
              .formatted(table.name(), missing));
    }
    return snapshot;
  }

  /** As in SQL engines, a branch has today's schema, and a fixed state has the one that it had. */
  default Schema schema(Table table) {
    return this instanceof Ref ref && !ref.isTag
        ? table.schema()
        : SnapshotUtil.schemaFor(table, snapshot(table).snapshotId());
  }
}
