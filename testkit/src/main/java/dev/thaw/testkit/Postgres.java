package dev.thaw.testkit;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real PostgreSQL on loopback, which asks for a password. */
public final class Postgres implements AutoCloseable {
  public static final String USER = "thaw";
  public static final String PASSWORD = "postgres-test-password";

  private final int port = FreePorts.take(1);
  private final Path data;
  private ChildProcess server;

  public Postgres(Path folder) throws Exception {
    data = folder.resolve("postgres");
    Path password = Files.writeString(folder.resolve("password"), PASSWORD);
    finish(
        launch(
            "initdb",
            "--no-sync",
            "--username=" + USER,
            "--encoding=UTF8",
            "--auth=scram-sha-256",
            "--pwfile=" + password));
    start();
  }

  public int port() {
    return port;
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url(), USER, PASSWORD);
  }

  /** Returns the properties with which Iceberg reaches this server. */
  public Map<String, String> properties() {
    return Map.of("type", "jdbc", "uri", url(), "jdbc.user", USER, "jdbc.password", PASSWORD);
  }

  /** Cuts every connection, as a failover does. */
  public void restart() throws Exception {
    close();
    start();
  }

  @Override
  public void close() throws Exception {
    finish(launch("pg_ctl", "stop", "--mode=fast"));
    server.close();
  }

  private void start() throws IOException {
    server =
        launch(
            "postgres",
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            String.valueOf(port),
            "-k",
            "",
            "--wal_level=logical");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(server::stderr, log -> log.contains("ready to accept connections"));
  }

  private String url() {
    return "jdbc:postgresql://127.0.0.1:%d/postgres".formatted(port);
  }

  private static void finish(ChildProcess program) throws Exception {
    try (program) {
      if (program.exitCode() != 0) {
        throw new AssertionError(program.stdout() + program.stderr());
      }
    }
  }

  private ChildProcess launch(String program, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of("env", "LC_ALL=C", "PGDATA=" + data));
    if (System.getProperty("user.name").equals("root")) {
      // PostgreSQL refuses to run as root, so it gets an ordinary user's id in a namespace.
      command.addAll(List.of("unshare", "--map-user=65534", "--map-group=65534"));
    }
    command.add(InstalledTools.at("THAW_TEST_POSTGRES").resolve(program).toString());
    command.addAll(List.of(arguments));
    return new ChildProcess(command);
  }
}
