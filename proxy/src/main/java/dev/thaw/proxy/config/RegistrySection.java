package dev.thaw.proxy.config;

import dev.thaw.codec.RegistrySettings;
import dev.thaw.codec.registry.TlsFiles;
import dev.thaw.storage.failure.Causes;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.NoSuchFileException;
import java.security.GeneralSecurityException;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** Reads {@code schema-registry:}. */
final class RegistrySection {
  private RegistrySection() {}

  static Optional<RegistrySettings> read(Mapping root) {
    return root.get("schema-registry")
        .map(value -> settings(value.mapping("url", "username", "password", "tls")));
  }

  private static RegistrySettings settings(Mapping registry) {
    URI url = url(registry.require("url"));
    Optional<Value> tls = registry.get("tls");
    if (tls.isPresent() && !url.getScheme().equalsIgnoreCase("https")) {
      throw tls.get().error("needs a url that starts with https://");
    }
    return new RegistrySettings(url, login(registry), tls.map(RegistrySection::tls));
  }

  /** No message quotes it, since it may hold a password. */
  private static URI url(Value value) {
    String text = value.text();
    if (text.contains("@")) {
      throw value.error("must hold no credentials. Use `username` and `password`");
    }
    try {
      URI url = new URI(text.replaceFirst("/+$", ""));
      if (text.matches("(?i)https?://[^?#,]+")
          && url.getHost() != null
          && url.getPort() <= 65_535) {
        return url;
      }
    } catch (URISyntaxException e) {
      throw value.error("is not a URL: " + e.getReason());
    }
    throw value.error("must be one http or https URL, such as http://localhost:8081");
  }

  private static Optional<RegistrySettings.Login> login(Mapping registry) {
    if (registry.get("username").isEmpty() && registry.get("password").isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new RegistrySettings.Login(
            registry.require("username").text(), registry.require("password").secret()));
  }

  private static SSLContext tls(Value value) {
    Mapping tls =
        value.mapping("trust-store", "trust-store-password", "key-store", "key-store-password");
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(
          tls.get("key-store").map(file -> identity(file, tls)).orElse(null),
          tls.get("trust-store").map(file -> trust(file, tls)).orElse(null),
          null);
      return context;
    } catch (GeneralSecurityException e) {
      throw value.error("cannot be used: " + Causes.describe(e));
    }
  }

  private static TrustManager[] trust(Value file, Mapping tls) {
    Optional<String> password = tls.get("trust-store-password").map(Value::secret);
    try {
      return TlsFiles.trust(file.resolve(file.text()), password);
    } catch (IOException | GeneralSecurityException e) {
      throw unreadable(file, "PEM, PKCS12 or JKS", e);
    }
  }

  private static KeyManager[] identity(Value file, Mapping tls) {
    String password = tls.require("key-store-password").secret();
    try {
      return TlsFiles.identity(file.resolve(file.text()), password);
    } catch (IOException | GeneralSecurityException e) {
      throw unreadable(file, "PKCS12 or JKS", e);
    }
  }

  private static ConfigException unreadable(Value file, String kinds, Exception cause) {
    return file.error(
        "cannot read %s as %s: %s"
            .formatted(
                file.resolve(file.text()),
                kinds,
                cause instanceof NoSuchFileException
                    ? "there is no such file"
                    : Causes.describe(cause)));
  }
}
