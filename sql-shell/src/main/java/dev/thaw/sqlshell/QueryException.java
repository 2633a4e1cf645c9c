package dev.thaw.sqlshell;

/** A query that cannot be answered. The message is for its author. */
final class QueryException extends RuntimeException {
  QueryException(String message) {
    super(message);
  }
}
