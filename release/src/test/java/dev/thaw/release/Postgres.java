package dev.thaw.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.Child;
import dev.thaw.testkit.FreePorts;
import dev.thaw.testkit.Installed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real PostgreSQL on loopback, which asks for a password. */
final class Postgres implements AutoCloseable {
  static final String PASSWORD = "postgres-test-password";

  private final int port = FreePorts.take(1);
  private final Path data;
  private Child server;

  Postgres(Path folder) throws Exception {
    data = folder.resolve("postgres");
    Path password = Files.writeString(folder.resolve("password"), PASSWORD);
    Release.output(
        launch(
            "initdb",
            "--no-sync",
            "--username=thaw",
            "--auth=scram-sha-256",
            "--pwfile=" + password));
    start();
  }

  /** Iceberg's properties for it. */
  Map<String, String> properties() {
    return Map.of(
        "type",
        "jdbc",
        "uri",
        "jdbc:postgresql://127.0.0.1:%d/postgres".formatted(port),
        "jdbc.user",
        "thaw",
        "jdbc.password",
        PASSWORD);
  }

  /** Cuts every connection, as a failover does. */
  void restart() throws Exception {
    close();
    start();
  }

  @Override
  public void close() throws Exception {
    Release.output(launch("pg_ctl", "stop", "--mode=fast"));
    server.close();
  }

  private void start() throws IOException {
    server = launch("postgres", "-F", "-h", "127.0.0.1", "-p", String.valueOf(port), "-k", "");
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(server.stderr()).contains("ready to accept connections"));
  }

  private Child launch(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("env", "LC_ALL=C", "PGDATA=" + data));
    if (System.getProperty("user.name").equals("root")) {
      // PostgreSQL refuses to run as root, so it gets an ordinary user's id in a namespace.
      command.addAll(List.of("unshare", "--map-user=65534", "--map-group=65534"));
    }
    command.add(Installed.at("THAW_TEST_POSTGRES").resolve(program).toString());
    command.addAll(List.of(arguments));
    return new Child(command);
  }
}
