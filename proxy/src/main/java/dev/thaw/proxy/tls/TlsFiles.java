package dev.thaw.proxy.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Reads certificates and key stores, for Thaw's ports and for the schema registry's client. */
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

  /** Reads a client's key and certificate from a PKCS12 or JKS store. */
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

  /** Returns the certificates of a PEM file, which may hold a key too. */
  public static List<X509Certificate> certificates(Path file)
      throws IOException, GeneralSecurityException {
    return certificates(file, "-----BEGIN CERTIFICATE");
  }

  private static List<X509Certificate> certificates(Path file, String firstLine)
      throws IOException, GeneralSecurityException {
    String text =
        Files.readString(file, ISO_8859_1)
            .replaceAll("(?s)-----BEGIN [A-Z ]*KEY-----.*?KEY-----\\s*", "");
    int first = text.indexOf(firstLine);
    if (first < 0) {
      throw new CertificateException(file + " has no PEM certificate");
    }
    byte[] pem = text.substring(first).getBytes(ISO_8859_1);
    return CertificateFactory.getInstance("X.509")
        .generateCertificates(new ByteArrayInputStream(pem))
        .stream()
        .map(X509Certificate.class::cast)
        .toList();
  }

  private static KeyStore pem(Path file) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    // Any block counts here, so that a PKCS7 bundle does too.
    for (X509Certificate certificate : certificates(file, "-----BEGIN ")) {
      store.setCertificateEntry("trusted-" + store.size(), certificate);
    }
    return store;
  }
}
