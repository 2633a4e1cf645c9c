package dev.thaw.proxy.tls;

import java.nio.file.Path;
import java.util.List;

/** Where a port's key and certificate are kept. */
public sealed interface KeyFiles {
  record Pem(Path certificate, Path key) implements KeyFiles {
    @Override
    public List<Path> paths() {
      return List.of(certificate, key);
    }
  }

  /** PKCS12 or JKS. */
  record Store(Path file, String password, String keyPassword) implements KeyFiles {
    @Override
    public List<Path> paths() {
      return List.of(file);
    }

    @Override
    public String toString() {
      return file.toString();
    }
  }

  List<Path> paths();
}
