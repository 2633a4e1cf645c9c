package dev.thaw.proxy;

import dev.thaw.testkit.Child;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Where the outside writers of the external tests are. */
final class Programs {
  private Programs() {}

  static Path python() {
    return path("THAW_TEST_PYTHON");
  }

  static Path registryJar() {
    return path("THAW_TEST_REGISTRY");
  }

  /** A folder of jars. */
  static Path spark() {
    return path("THAW_TEST_SPARK");
  }

  /** A folder with the worker's jars in {@code worker}, and the sink under {@code plugins}. */
  static Path connect() {
    return path("THAW_TEST_CONNECT");
  }

  static String script(String name) {
    try {
      return Path.of(Programs.class.getResource(name).toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A JVM that has the jars of one folder, and none of Thaw's. */
  static Child java(Path jars, List<String> arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                jars + "/*"));
    command.addAll(arguments);
    return new Child(command);
  }

  private static Path path(String variable) {
    return Path.of(
        Objects.requireNonNull(
            System.getenv(variable),
            variable + " is not set. See .ci/run, which installs the program"));
  }
}
