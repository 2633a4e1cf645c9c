package dev.thaw.storage.table.index;

import java.util.Set;

/** What the ids of a table's schemas say about its past. */
public final class SchemaHistory {
  /**
   * Where the ids of a view's own schemas begin. The table's manifests carry its schemas, and
   * ClickHouse refuses an id that stands for other columns there than in the metadata.
   */
  public static final int FIRST_VIEW_SCHEMA_ID = 1_000_000;

  private SchemaHistory() {}

  /** Ids count up from 0, so a schema that has expired leaves a gap. */
  public static boolean isWhole(Set<Integer> ids) {
    return ids.contains(0)
        && ids.stream()
            .allMatch(id -> id == 0 || id >= FIRST_VIEW_SCHEMA_ID || ids.contains(id - 1));
  }
}
