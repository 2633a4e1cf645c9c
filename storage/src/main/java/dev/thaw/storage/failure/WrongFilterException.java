package dev.thaw.storage.failure;

/** A filter does not fit its source, and serves nothing until one of them changes. */
public final class WrongFilterException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  public WrongFilterException(String problem) {
    super(problem);
  }
}
