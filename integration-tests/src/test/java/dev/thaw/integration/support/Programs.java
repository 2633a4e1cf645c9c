package dev.thaw.integration.support;

import dev.thaw.testkit.ChildProcess;
import dev.thaw.testkit.InstalledTools;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Where the outside programs of the external tests are. */
public final class Programs {
  private Programs() {}

  public static Path python() {
    return InstalledTools.at("THAW_TEST_PYTHON");
  }

  /** A folder of jars. */
  static Path spark() {
    return InstalledTools.at("THAW_TEST_SPARK");
  }

  /**
   * A folder with the worker's jars in {@code worker}, the sink under {@code plugins}, and {@code
   * debezium}.
   */
  public static Path connect() {
    return InstalledTools.at("THAW_TEST_CONNECT");
  }

  /** A part of the folder that {@code .ci/install} fills. */
  public static Path client(String name) {
    return InstalledTools.at("THAW_TEST_CLIENTS").resolve(name);
  }

  public static String script(String name) {
    try {
      return Path.of(Programs.class.getResource(name).toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A JVM that has the jars of one folder, and none of Thaw's. */
  public static ChildProcess java(Path jars, List<String> arguments) throws IOException {
    return java(jars + "/*", arguments);
  }

  /** The same, for a main class among these tests. */
  public static ChildProcess java(Path jars, Class<?> main, List<String> arguments)
      throws IOException {
    URI classes = URI.create(main.getProtectionDomain().getCodeSource().getLocation().toString());
    return java(
        jars + "/*" + File.pathSeparator + Path.of(classes),
        Stream.concat(Stream.of(main.getName()), arguments.stream()).toList());
  }

  private static ChildProcess java(String classPath, List<String> arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                InstalledTools.ofJdk("java"),
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                classPath));
    command.addAll(arguments);
    return new ChildProcess(command);
  }
}
