package dev.thaw.codec.registry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Reads the files that TLS needs. */
public final class TlsFiles {
  private TlsFiles() {}

  /** Trusts the certificates of a PEM file, or of a PKCS12 or JKS store. */
  public static TrustManager[] trust(Path file, Optional<String> password)
      throws IOException, GeneralSecurityException {
    KeyStore store =
        Files.readString(file, ISO_8859_1).contains("-----BEGIN ")
            ? pem(file)
            : KeyStore.getInstance(file.toFile(), password.map(String::toCharArray).orElse(null));
    if (store.size() == 0) {
      throw new KeyStoreException("it has no certificate, or needs a password");
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  /** A key and its certificate, from a PKCS12 or JKS store. */
  public static KeyManager[] identity(Path file, String password)
      throws IOException, GeneralSecurityException {
    if (!Files.isRegularFile(file)) {
      throw new NoSuchFileException(file.toString());
    }
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(
        KeyStore.getInstance(file.toFile(), password.toCharArray()), password.toCharArray());
    return factory.getKeyManagers();
  }

  private static KeyStore pem(Path file) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream in = Files.newInputStream(file)) {
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("trusted-" + store.size(), certificate);
      }
    }
    return store;
  }
}
