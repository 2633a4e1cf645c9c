package dev.thaw.codec.registry;

import java.net.URI;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/** Where the bearer token for the registry comes from. */
public sealed interface BearerSettings {
  /** The HTTP client rejects any other token, with an error that would reveal the token. */
  static boolean fitsAHeader(String text) {
    return text.matches("\\p{Graph}+");
  }

  record Fixed(String token) implements BearerSettings {
    @Override
    public String toString() {
      return "[hidden]";
    }
  }

  /**
   * OAuth's grant for client credentials.
   *
   * @param tls for the token URL; absent for the JVM's defaults
   */
  record OAuth(
      URI tokenUrl,
      String clientId,
      String clientSecret,
      Optional<String> scope,
      Optional<SSLContext> tls)
      implements BearerSettings {
    @Override
    public String toString() {
      return "OAuth at " + tokenUrl;
    }
  }
}
