package dev.thaw.storage.failure;

import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** What an operator reads in place of a stack trace. */
public final class ErrorCauses {
  private static final int MAX_DEPTH = 8;

  private ErrorCauses() {}

  /** The messages of an exception and its causes, without wrappers and repeats. */
  public static String describe(Throwable failure) {
    StringJoiner line = new StringJoiner(": ");
    Throwable link = failure;
    for (int depth = 0; link != null && depth < MAX_DEPTH; depth++, link = link.getCause()) {
      String message = link.getMessage();
      Throwable cause = link.getCause();
      boolean wrapper = cause != null && (message == null || message.equals(cause.toString()));
      // A FileSystemException gives only a path as its message, so its class is added.
      String text =
          message == null || link instanceof FileSystemException
              ? link.toString().replaceFirst("^[a-z.]+", "")
              : message;
      if (!wrapper && !line.toString().contains(text)) {
        line.add(text);
      }
    }
    return line.toString();
  }

  /** Whether the failure, or one of its causes, is of this kind. */
  public static boolean isA(Class<? extends Exception> kind, Throwable failure) {
    return find(kind, failure).isPresent();
  }

  static <T extends Exception> Optional<T> find(Class<T> kind, Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(MAX_DEPTH)
        .filter(kind::isInstance)
        .map(kind::cast)
        .findFirst();
  }
}
