package dev.thaw.testkit;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A real MinIO on loopback, with the bucket and the login of the Compose stack. */
public final class Minio implements AutoCloseable {
  public static final String USER = "thaw";
  public static final String PASSWORD = "thaw-demo-password";

  private final int port = FreePorts.take(2);
  private final ChildProcess server;

  public Minio(Path folder) throws IOException {
    Files.createDirectories(folder.resolve("data/warehouse"));
    server =
        new ChildProcess(
            List.of(
                "env",
                "MINIO_UPDATE=off",
                "MINIO_BROWSER=off",
                "MINIO_ROOT_USER=" + USER,
                "MINIO_ROOT_PASSWORD=" + PASSWORD,
                InstalledTools.at("THAW_TEST_MINIO").toString(),
                "server",
                "--certs-dir=" + folder.resolve("certs"),
                "--address=" + address(),
                "--console-address=127.0.0.1:" + (port + 1),
                folder.resolve("data").toString()));
    await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(this::isReady);
  }

  public String address() {
    return "127.0.0.1:" + port;
  }

  public int port() {
    return port;
  }

  /** Returns the properties with which Iceberg reaches this server. */
  public Map<String, String> properties() {
    return propertiesAt(address());
  }

  /** Returns the properties with which Iceberg reaches a MinIO that runs elsewhere. */
  public static Map<String, String> propertiesAt(String address) {
    return Map.of(
        "s3.endpoint",
        "http://" + address,
        "s3.path-style-access",
        "true",
        "s3.access-key-id",
        USER,
        "s3.secret-access-key",
        PASSWORD,
        "client.region",
        "us-east-1");
  }

  @Override
  public void close() throws IOException {
    server.close();
  }

  private boolean isReady() throws IOException {
    URI health = URI.create("http://" + address() + "/minio/health/cluster");
    return ((HttpURLConnection) health.toURL().openConnection()).getResponseCode() == 200;
  }
}
