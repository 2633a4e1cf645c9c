package dev.thaw.storage.failure;

/** Adds the column to the reason why a data file could not be read. */
public final class UnreadableColumnException extends IllegalStateException {
  private UnreadableColumnException(String column, Exception cause) {
    super("column " + column + ": " + ErrorCauses.describe(cause), cause);
  }

  /** A failure that already names a column inside this one keeps that name. */
  public static UnreadableColumnException of(String column, Exception failure) {
    return failure instanceof UnreadableColumnException named
        ? named
        : new UnreadableColumnException(column, failure);
  }
}
