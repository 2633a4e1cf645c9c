package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The option that every command shares. */
final class ConfigOption {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The YAML config. The default is thaw.yaml.")
  Path file = Path.of("thaw.yaml");

  ThawConfig load() {
    return ThawConfig.load(file);
  }
}
