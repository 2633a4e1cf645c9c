package dev.thaw.integration.operations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.integration.security.Certificates;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's example for Kubernetes. Loading it connects to nothing. */
class ExampleTest {
  private static final Path EXAMPLES = Path.of("../docs/examples");

  @Test
  void theConfigLoadsWithTheSecretsThatTheManualCreates(@TempDir Path etc) throws Exception {
    Path tls = Certificates.write(etc.resolve("tls"), "thaw");
    Files.move(tls.resolve("cert.pem"), tls.resolve("tls.crt"));
    Files.move(tls.resolve("key.pem"), tls.resolve("tls.key"));
    Path secrets = Files.createDirectory(etc.resolve("secrets"));
    for (String name : List.of("jaas", "kafka-ca.pem", "db-password", "sql-token")) {
      Files.writeString(secrets.resolve(name), "secret-" + name + "\n");
    }
    String example = Files.readString(EXAMPLES.resolve("thaw.yaml"));

    ThawConfig config =
        ThawConfig.load(
            Files.writeString(
                etc.resolve("thaw.yaml"), example.replace("/etc/thaw", etc.toString())));

    config.requireServable();
    assertThat(config.warnings()).isEmpty();
    assertThat(List.of(config.kafka().usesSasl(), config.kafka().usesTls())).containsOnly(true);
    assertThat(config.proxy().addressing().advertised(3).orElseThrow())
        .hasToString("b3.thaw.example.com:9192");
    assertThat(config.authenticator().token()).contains("secret-sql-token");
    assertThat(config.catalog().properties()).containsEntry("jdbc.password", "secret-db-password");
    assertThat(Files.readString(EXAMPLES.resolve("kubernetes.yaml")))
        .contains("mountPath: /etc/thaw/tls", "mountPath: /etc/thaw/secrets");
  }
}
