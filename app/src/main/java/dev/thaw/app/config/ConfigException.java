package dev.thaw.app.config;

/** A config that cannot be used. The message is all that the user sees. */
public final class ConfigException extends RuntimeException {
  public ConfigException(String message) {
    super(message);
  }
}
