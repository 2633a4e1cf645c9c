package dev.thaw.codec.registry;

/** The registry is reachable, but rejects a schema. The message says why. */
public final class RefusedException extends RuntimeException {
  RefusedException(String reason) {
    super(reason);
  }
}
