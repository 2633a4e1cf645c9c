package dev.thaw.codec.registry;

/** The registry works, and will not register a schema. The message says why. */
public final class RefusedException extends RuntimeException {
  RefusedException(String reason) {
    super(reason);
  }
}
