package dev.thaw.codec.value;

import java.util.Objects;

/** A record cannot be decoded. The message goes to {@code kafka_error}, and quotes no data. */
public final class BadRecordException extends RuntimeException {
  public BadRecordException(String reason) {
    // A topic may hold millions of these, and nobody reads their stacks.
    super(reason, null, false, false);
  }

  public String reason() {
    return Objects.requireNonNull(getMessage());
  }
}
