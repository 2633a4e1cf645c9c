package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.log.SafeText;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** A command that works from a config file. */
abstract class ConfigCommand implements Callable<Integer> {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The YAML config. The default is thaw.yaml.")
  Path configFile = Path.of("thaw.yaml");

  /** Returns false if the command found a fault, and has printed it. */
  abstract boolean run(ThawConfig config) throws InterruptedException;

  @Override
  public final Integer call() throws InterruptedException {
    return run(ThawConfig.load(configFile)) ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  /** Prints a line that may hold text from outside. */
  @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not a dependency.
  static void print(String format, Object... arguments) {
    System.out.println(SafeText.of(String.format(Locale.ROOT, format, arguments)));
  }
}
