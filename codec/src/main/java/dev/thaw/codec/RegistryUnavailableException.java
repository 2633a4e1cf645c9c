package dev.thaw.codec;

/** The registry gave no usable answer. The record may be fine, so the caller retries later. */
public final class RegistryUnavailableException extends RuntimeException {
  public RegistryUnavailableException(String message) {
    super(message);
  }
}
