package dev.thaw.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A child process whose output is kept in files. {@link #close} kills the process. */
public final class ChildProcess implements AutoCloseable {
  private final Process process;
  private final Path out;
  private final Path err;

  public ChildProcess(List<String> command) throws IOException {
    out = Files.createTempFile("child", ".out");
    err = Files.createTempFile("child", ".err");
    process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
  }

  /** Runs a main class on this JVM's class path, with the product's own log format. */
  public static ChildProcess java(List<String> options, String mainClass, String... arguments)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(InstalledTools.ofJdk("java"));
    command.addAll(options);
    command.addAll(
        List.of(
            "-Dlogback.configurationFile=logback.xml",
            "-cp",
            System.getProperty("java.class.path"),
            mainClass));
    command.addAll(List.of(arguments));
    return new ChildProcess(command);
  }

  /** Runs a main class in a JVM that is set to start quickly rather than to run fast. */
  public static ChildProcess java(Class<?> main, String... arguments) throws IOException {
    return java(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), main.getName(), arguments);
  }

  public Process process() {
    return process;
  }

  /** Waits for the process to end. */
  public int exitCode() throws InterruptedException {
    if (!process.waitFor(2, TimeUnit.MINUTES)) {
      throw new AssertionError("the process did not end. It printed:\n" + stdout() + stderr());
    }
    return process.exitValue();
  }

  public ChildProcess awaitOutput(String text) {
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> !process.isAlive() || stdout().contains(text));
    if (!stdout().contains(text)) {
      throw new AssertionError(
          "the process ended without printing \"" + text + "\":\n" + stdout() + stderr());
    }
    return this;
  }

  /** Returns the CPU time of all the process's threads since it began. */
  public double cpuSeconds() {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
  }

  public Path stdoutFile() {
    return out;
  }

  public String stdout() {
    return read(out);
  }

  public String stderr() {
    return read(err);
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.delete(out);
    Files.delete(err);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
