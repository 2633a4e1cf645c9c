package dev.thaw.perf.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.testkit.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.function.Supplier;

/** The proxy of a deployment, in a JVM of its own with default settings. */
public final class ThawProcess implements AutoCloseable {

  private final ThawConfig config;
  private final ChildProcess child;
  private final HttpClient http = HttpClient.newHttpClient();
  private int orders;

  public ThawProcess(ThawDeployment deployment) throws IOException {
    config = deployment.config();
    child =
        ChildProcess.java(List.of(), RestartableServer.class.getName(), config.file().toString());
    restart();
  }

  public String bootstrap() {
    return config.proxy().listen().toString();
  }

  public String url() {
    return config.http().url();
  }

  /** Empties every cache, and reads the config again. */
  public void restart() {
    order(RestartableServer.START);
    IdleWait.await(this::cpuSeconds);
  }

  public void stop() {
    order(RestartableServer.STOP);
  }

  /** After a full collection. */
  public double heapMegabytes() {
    return order(RestartableServer.HEAP) / 1e6;
  }

  public double cpuSeconds() {
    return child.cpuSeconds();
  }

  /** Since the last start. */
  public double storageBytes() {
    return metric("thaw_storage_read_bytes_total");
  }

  /** Since the last start. */
  public double coldBytes(FilledTopic filled) {
    return metric("thaw_cold_bytes_total{topic=\"" + filled.name() + "\"}");
  }

  /** Runs a replay on empty caches, and checks that the records came from Iceberg. */
  public <T> T cold(FilledTopic filled, Supplier<T> replay) {
    restart();
    T result = replay.get();
    double cold = coldBytes(filled);
    // Compressed batches are smaller than their values, so for them the broker's bytes must be few.
    if (cold < filled.workload().megabytes() * 1e6 && metric("thaw_hot_bytes_total") > cold / 10) {
      throw new IllegalStateException("Thaw did not serve the records from Iceberg");
    }
    return result;
  }

  @Override
  public void close() throws IOException {
    child.close();
  }

  private long order(String line) {
    try {
      child.process().getOutputStream().write((line + "\n").getBytes(UTF_8));
      child.process().getOutputStream().flush();
    } catch (IOException e) {
      throw new UncheckedIOException(child.stderr(), e);
    }
    String number = "#" + ++orders + " ";
    return Long.parseLong(after(number, child.awaitOutput(number).stdout()));
  }

  private double metric(String name) {
    HttpRequest request = HttpRequest.newBuilder(URI.create(url() + "/metrics")).build();
    return Double.parseDouble(
        after(
            name + " ",
            http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join().body()));
  }

  private static String after(String start, String text) {
    return text.lines()
        .filter(line -> line.startsWith(start))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("Thaw does not report " + start))
        .substring(start.length());
  }
}
