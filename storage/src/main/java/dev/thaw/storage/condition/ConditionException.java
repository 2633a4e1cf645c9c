package dev.thaw.storage.condition;

import static java.util.Objects.requireNonNull;

/** A condition that cannot be used. The message says where in its text, and why. */
public final class ConditionException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  /** {@code position} counts characters from 1. It is 0 for a part that has no text. */
  public ConditionException(int position, String problem) {
    super(position > 0 ? "at character %d: %s".formatted(position, problem) : problem);
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
