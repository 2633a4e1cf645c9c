package dev.thaw.integration.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.proxy.tls.TlsFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificate files, for the registry and for a port. */
class TlsFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"cert.pem", "key-and-cert.pem", "thaw.p12"})
  void trustsTheCertificateOfAPemFileOrAStore(String name) throws Exception {
    Certificates.write(folder);
    Files.writeString(
        folder.resolve("key-and-cert.pem"),
        Files.readString(folder.resolve("key.pem")) + Files.readString(folder.resolve("cert.pem")));

    X509TrustManager trust =
        (X509TrustManager)
            TlsFiles.trust(folder.resolve(name), Optional.of(Certificates.PASSWORD))[0];

    assertThat(trust.getAcceptedIssuers())
        .extracting(issuer -> issuer.getSubjectX500Principal().getName())
        .containsExactly("CN=thaw");
  }

  @Test
  void aPortSkipsWhatComesBeforeTheFirstCertificate() throws Exception {
    Certificates.write(folder);
    Path bundle =
        Files.writeString(
            folder.resolve("bundle.pem"),
            "-----BEGIN X509 CRL-----\nAAAA\n-----END X509 CRL-----\n"
                + Files.readString(folder.resolve("cert.pem")));

    assertThat(TlsFiles.certificates(bundle)).hasSize(1);
  }

  @Test
  void readsAClientsKeyFromAStore() throws Exception {
    Certificates.write(folder);

    X509KeyManager keys =
        (X509KeyManager) TlsFiles.identity(folder.resolve("thaw.p12"), Certificates.PASSWORD)[0];

    assertThat(keys.getClientAliases("EC", null)).hasSize(1);
  }
}
