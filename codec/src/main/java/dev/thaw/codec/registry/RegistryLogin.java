package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Base64;

/** Supplies the value of the Authorization header. Thread-safe. */
public interface RegistryLogin {
  String header() throws IOException;

  /** Forgets a value that the registry refused, and returns whether a new one can be obtained. */
  default boolean discard(String refused) {
    return false;
  }

  static String basic(String username, String password) {
    return "Basic "
        + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
  }
}
