package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.doctor.Doctor;
import picocli.CommandLine.Command;

@Command(
    name = "doctor",
    description =
        "Try the config, brokers, permissions, catalog, storage and registry, and say what to fix.")
final class DoctorCommand extends ConfigCommand {
  @Override
  boolean run(ThawConfig config) {
    return Doctor.examine(config, System.out::println);
  }
}
