package dev.thaw.codec.encode.binding;

import java.util.List;

/** A column, or one of its values, does not fit. The message never quotes the data. */
public final class MismatchException extends RuntimeException {
  private final List<String> settings;

  /** {@code settings} names the config keys that could fix the problem, each by its last part. */
  public MismatchException(String problem, String... settings) {
    // A table may hold millions of these, and nobody reads their stacks.
    super(problem, null, false, false);
    this.settings = List.of(settings);
  }

  /** Makes the exception for a problem that another schema would fix. */
  public static MismatchException ofSchema(String problem) {
    return new MismatchException(problem, "schema-id", "subject");
  }

  public List<String> settings() {
    return settings;
  }
}
