package dev.thaw.codec.columns.table;

/** How many typed fields a table may get. No limit applies to declared ones. */
public final class FieldLimits {
  /** The most inferred fields in one struct, or at the top of the table. */
  public static final int MAX_KEYS = 300;

  static final int MAX_NAME_LENGTH = 255;
  static final int MAX_INFERRED_DEPTH = 8;

  private static final int MAX_FIELDS = 2000;
  private static final int MAX_INFERRED_IN_COLUMN = 500;

  private FieldLimits() {}

  static boolean hasRoom(int inTable) {
    return inTable < MAX_FIELDS;
  }

  /** Nested fields must leave room for the top-level columns that the table may yet need. */
  static boolean hasRoomToInferInside(int inTable, int inColumn) {
    return hasRoom(inTable + MAX_KEYS) && inColumn < MAX_INFERRED_IN_COLUMN;
  }
}
