package dev.thaw.codec.encode;

import dev.thaw.codec.encode.binding.MismatchException;

/**
 * The columns, or one row's values, cannot be written as the settings ask. The message names the
 * column and the setting to change, and never quotes the data.
 */
public final class RebuildException extends RuntimeException {
  public RebuildException(String message) {
    super(message);
  }

  static RebuildException of(MismatchException mismatch, String subject) {
    // Only the subject's name tells a key from a value.
    String side = subject.endsWith("-key") ? "key" : "value";
    String names = String.join(" or rebuild." + side + ".", mismatch.settings());
    String doubt =
        subject.endsWith("-key") || subject.endsWith("-value") ? "" : " (rebuild.key for a key)";
    return new RebuildException(
        "%s. Change rebuild.%s.%s%s".formatted(mismatch.getMessage(), side, names, doubt));
  }
}
