package dev.thaw.testkit;

import java.io.IOException;
import java.net.URI;
import java.util.List;

/** A real schema registry on loopback. */
public final class Apicurio implements AutoCloseable {
  private final int port = FreePorts.take(1);
  private final ChildProcess server;

  public Apicurio() throws IOException {
    server =
        new ChildProcess(
            List.of(
                InstalledTools.ofJdk("java"),
                "-XX:TieredStopAtLevel=1",
                "-Dquarkus.http.host=127.0.0.1",
                "-Dquarkus.http.port=" + port,
                "-jar",
                InstalledTools.at("THAW_TEST_REGISTRY").toString()));
    server.awaitOutput("Listening on");
  }

  public URI root() {
    return URI.create("http://127.0.0.1:" + port);
  }

  /** Returns the address of the registry's copy of Confluent's API. */
  public URI api() {
    return root().resolve("/apis/ccompat/v6");
  }

  public URI ownApi() {
    return root().resolve("/apis/registry/v2");
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
