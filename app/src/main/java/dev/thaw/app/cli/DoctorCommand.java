package dev.thaw.app.cli;

import dev.thaw.app.doctor.Doctor;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description =
        "Try the config, brokers, permissions, catalog, storage and registry, and say what to fix.")
final class DoctorCommand implements Callable<Integer> {
  @Mixin ConfigOption configOption = new ConfigOption();

  @Override
  public Integer call() {
    return Doctor.examine(configOption.load(), System.out::println)
        ? CommandLine.ExitCode.OK
        : CommandLine.ExitCode.SOFTWARE;
  }
}
