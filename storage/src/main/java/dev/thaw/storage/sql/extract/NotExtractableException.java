package dev.thaw.storage.sql.extract;

/** Says why only Thaw's generic reader can be trusted with a file. The file may well be sound. */
public final class NotExtractableException extends RuntimeException {
  NotExtractableException(String reason) {
    super(reason);
  }
}
