package dev.thaw.storage.replay.settings;

import java.util.Locale;

/** Where a table topic's offsets come from. Only the kind {@code COLUMN} has a column. */
public record OffsetSource(Kind kind, String column) {
  public enum Kind {
    KAFKA_COLUMNS,
    ROW_IDS,
    APPEND_ORDER,
    COLUMN;

    /** Whether the ledger gives out the offsets, and follows each row from file to file. */
    public boolean followsRows() {
      return this == ROW_IDS || this == APPEND_ORDER;
    }
  }

  private static final String COLUMN_PREFIX = "column ";

  public static OffsetSource of(Kind kind) {
    return new OffsetSource(kind, "");
  }

  public static OffsetSource parse(String stored) {
    return stored.startsWith(COLUMN_PREFIX)
        ? new OffsetSource(Kind.COLUMN, stored.substring(COLUMN_PREFIX.length()))
        : of(Kind.valueOf(stored.toUpperCase(Locale.ROOT).replace('-', '_')));
  }

  /** Returns the form that the ledger stores. */
  @Override
  public String toString() {
    return kind == Kind.COLUMN
        ? COLUMN_PREFIX + column
        : kind.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
