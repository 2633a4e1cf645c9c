package dev.thaw.storage.failure;

/** A table that Thaw must not use as it is. The message names the way out. */
public final class UnusableTableException extends RuntimeException {
  public UnusableTableException(String message) {
    super(message);
  }
}
