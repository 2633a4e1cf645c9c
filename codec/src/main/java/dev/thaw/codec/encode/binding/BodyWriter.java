package dev.thaw.codec.encode.binding;

import java.io.IOException;
import java.io.OutputStream;

/** Writes a whole key or value: all that follows the schema id. Thread-safe. */
@FunctionalInterface
public interface BodyWriter {
  /** Throws {@link MismatchException} if the value does not fit. */
  void write(Object value, OutputStream out) throws IOException;
}
