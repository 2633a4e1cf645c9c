package dev.thaw.app.config;

import dev.thaw.proxy.tls.KeyFiles;
import dev.thaw.proxy.tls.ServerTls;
import dev.thaw.storage.failure.ErrorCauses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;

/** Reads a listener's {@code tls:} block. */
final class ServerTlsSection {
  private ServerTlsSection() {}

  static ServerTls read(YamlValue value) {
    YamlBlock tls =
        value.mapping(
            "certificate", "key", "key-store", "key-store-password", "key-password", "client-ca");
    try {
      return new ServerTls(keys(tls), tls.present("client-ca").map(ServerTlsSection::path));
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      throw value.error(
          "needs a PEM certificate with an unencrypted PKCS#8 key, or a PKCS12 or JKS store: "
              + ErrorCauses.describe(e));
    }
  }

  private static KeyFiles keys(YamlBlock tls) {
    if (tls.get("key-store").isEmpty()) {
      tls.refuse(List.of("key-store-password", "key-password"), "goes only with `key-store`");
      return new KeyFiles.Pem(path(tls.require("certificate")), path(tls.require("key")));
    }
    tls.refuse(List.of("certificate", "key"), "cannot go with `key-store`");
    String password = tls.require("key-store-password").secret();
    return new KeyFiles.Store(
        path(tls.require("key-store")),
        password,
        tls.get("key-password", YamlValue::secret, password));
  }

  static Path path(YamlValue file) {
    Path path = file.toPath();
    if (!Files.isReadable(path)) {
      throw file.error("names %s, which cannot be read".formatted(path));
    }
    return path;
  }
}
