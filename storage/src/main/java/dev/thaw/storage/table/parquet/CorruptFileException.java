package dev.thaw.storage.table.parquet;

/** A data file whose bytes are not what its writer wrote. */
final class CorruptFileException extends RuntimeException {
  CorruptFileException(String message) {
    super(message);
  }

  CorruptFileException(String message, Exception cause) {
    super(message, cause);
  }

  static void check(boolean condition, String problem) {
    if (!condition) {
      throw new CorruptFileException(problem);
    }
  }
}
