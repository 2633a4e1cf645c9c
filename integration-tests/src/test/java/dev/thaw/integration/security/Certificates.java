package dev.thaw.integration.security;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Self-signed certificates for 127.0.0.1 and *.thaw.test, each made once with the JDK's keytool.
 */
public final class Certificates {
  static final String PASSWORD = "changeit";
  private static final Map<String, byte[]> STORES = new HashMap<>();

  private Certificates() {}

  public static void write(Path folder) throws Exception {
    write(folder, "thaw");
  }

  /** Writes the one with this common name as thaw.p12, and as cert.pem with key.pem. */
  public static synchronized Path write(Path folder, String name) throws Exception {
    Path file = Files.createDirectories(folder).resolve("thaw.p12");
    if (!STORES.containsKey(name)) {
      Files.deleteIfExists(file);
      try (ChildProcess keytool =
          new ChildProcess(
              List.of(
                  InstalledTools.ofJdk("keytool"),
                  "-genkeypair",
                  "-alias",
                  "thaw",
                  "-keyalg",
                  "EC",
                  "-dname",
                  "CN=" + name,
                  "-ext",
                  "san=ip:127.0.0.1,dns:*.thaw.test",
                  "-keystore",
                  file.toString(),
                  "-storepass",
                  PASSWORD))) {
        assertThat(keytool.exitCode()).as(keytool.stderr()).isZero();
      }
      STORES.put(name, Files.readAllBytes(file));
    }
    KeyStore keys =
        KeyStore.getInstance(Files.write(file, STORES.get(name)).toFile(), PASSWORD.toCharArray());
    writePem(folder.resolve("cert.pem"), "CERTIFICATE", keys.getCertificate("thaw").getEncoded());
    writePem(
        folder.resolve("key.pem"),
        "PRIVATE KEY",
        keys.getKey("thaw", PASSWORD.toCharArray()).getEncoded());
    return folder;
  }

  private static void writePem(Path file, String kind, byte[] bytes) throws IOException {
    Files.writeString(
        file,
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted(kind, Base64.getMimeEncoder().encodeToString(bytes)));
  }
}
