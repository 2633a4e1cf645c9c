package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Base64;

/** The value of the Authorization header. Thread-safe. */
public interface RegistryLogin {
  String header() throws IOException;

  /** Hears that the registry refused this value, and returns whether another can be had. */
  default boolean discard(String refused) {
    return false;
  }

  static String basic(String username, String password) {
    return "Basic "
        + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
  }
}
