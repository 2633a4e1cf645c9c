package dev.thaw.codec;

import dev.thaw.codec.registry.BearerSettings;
import dev.thaw.codec.registry.RegistryApi;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;

/**
 * Where the schema registry is, and how to speak to it.
 *
 * @param url without credentials
 * @param tls absent for the JVM's defaults
 * @param headers are sent with each request, and hold no secret
 */
public record RegistrySettings(
    URI url,
    Optional<Login> login,
    Optional<SSLContext> tls,
    Optional<BearerSettings> bearer,
    Map<String, String> headers,
    RegistryApi api) {

  /** A login for basic authentication, or the id and the secret of an access key for Glue. */
  public record Login(String username, String password) {
    @Override
    public String toString() {
      return "[hidden]";
    }
  }

  /** Uses Confluent's API, without a token. */
  public RegistrySettings(URI url, Optional<Login> login, Optional<SSLContext> tls) {
    this(url, login, tls, Optional.empty(), Map.of(), new RegistryApi.Confluent(Optional.empty()));
  }

  public static RegistrySettings at(URI url) {
    return new RegistrySettings(url, Optional.empty(), Optional.empty());
  }
}
