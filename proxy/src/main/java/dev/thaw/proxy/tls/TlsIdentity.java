package dev.thaw.proxy.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A private key, and the chain of certificates that goes with it. */
record TlsIdentity(PrivateKey key, List<X509Certificate> chain) {
  private static final Pattern PEM_KEY =
      Pattern.compile("-----BEGIN PRIVATE KEY-----([A-Za-z0-9+/=\\s]+)-----END");

  static TlsIdentity ofPem(Path certificate, Path key)
      throws IOException, GeneralSecurityException {
    List<X509Certificate> chain = TlsFiles.certificates(certificate);
    Matcher found = PEM_KEY.matcher(Files.readString(key, ISO_8859_1));
    if (!found.find()) {
      throw new KeyException(
          "%s has no unencrypted PKCS#8 key. `openssl pkcs8 -topk8 -nocrypt` converts other kinds"
              .formatted(key));
    }
    PKCS8EncodedKeySpec encoded =
        new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(found.group(1)));
    KeyFactory keys = KeyFactory.getInstance(chain.get(0).getPublicKey().getAlgorithm());
    try {
      return new TlsIdentity(keys.generatePrivate(encoded), chain).checked();
    } catch (InvalidKeySpecException e) {
      throw new KeyException("%s is damaged, or is not the certificate's key".formatted(key), e);
    }
  }

  static TlsIdentity ofStore(Path file, String storePassword, String keyPassword)
      throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(file.toFile(), storePassword.toCharArray());
    List<TlsIdentity> found = new ArrayList<>();
    for (String alias : Collections.list(store.aliases())) {
      if (store.getKey(alias, keyPassword.toCharArray()) instanceof PrivateKey key) {
        Certificate[] chain = store.getCertificateChain(alias);
        found.add(new TlsIdentity(key, Stream.of(chain).map(X509Certificate.class::cast).toList()));
      }
    }
    if (found.size() != 1) {
      throw new KeyException(
          "%s must hold one private key, and has %d".formatted(file, found.size()));
    }
    return found.get(0).checked();
  }

  /**
   * Checks that the key is the certificate's. Two files are seldom replaced at once, and a wrong
   * pair would fail every handshake.
   */
  private TlsIdentity checked() throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    signature.initSign(key);
    byte[] signed = signature.sign();
    signature.initVerify(chain.get(0).getPublicKey());
    if (!signature.verify(signed)) {
      throw new KeyException("the key is not the certificate's");
    }
    return this;
  }
}
