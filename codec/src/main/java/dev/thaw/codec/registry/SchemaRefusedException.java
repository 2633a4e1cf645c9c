package dev.thaw.codec.registry;

/** The registry is reachable, but rejects a schema. The message says why. */
public final class SchemaRefusedException extends RuntimeException {
  SchemaRefusedException(String reason) {
    super(reason);
  }
}
