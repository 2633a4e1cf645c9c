package dev.thaw.testkit;

import java.nio.file.Path;
import java.util.Objects;

/** Finds the outside programs that tests run. */
public final class InstalledTools {
  private InstalledTools() {}

  /** Returns the path in an environment variable that {@code .ci/install} sets. */
  public static Path at(String variable) {
    return Path.of(
        Objects.requireNonNull(
            System.getenv(variable),
            variable + " is not set. Source .ci/install, which installs the program"));
  }

  public static String ofJdk(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }
}
