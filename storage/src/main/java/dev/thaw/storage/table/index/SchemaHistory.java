package dev.thaw.storage.table.index;

import java.util.Set;

/** What the ids of a table's schemas say about its past. */
public final class SchemaHistory {
  /**
   * The first id of a view's own schemas. A table's manifests carry its schemas, and ClickHouse
   * refuses an id that means other columns there than in the metadata.
   */
  public static final int FIRST_VIEW_SCHEMA_ID = 1_000_000;

  private SchemaHistory() {}

  /** Whether no schema has expired. Ids count up from 0, so an expired one leaves a gap. */
  public static boolean isWhole(Set<Integer> ids) {
    return ids.contains(0)
        && ids.stream()
            .allMatch(id -> id == 0 || id >= FIRST_VIEW_SCHEMA_ID || ids.contains(id - 1));
  }
}
