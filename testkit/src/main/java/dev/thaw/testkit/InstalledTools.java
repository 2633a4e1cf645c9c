package dev.thaw.testkit;

import java.nio.file.Path;
import java.util.Objects;

/** Where the outside programs of the tests are. */
public final class InstalledTools {
  private InstalledTools() {}

  /** By the variable that {@code .ci/install} sets for it. */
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
