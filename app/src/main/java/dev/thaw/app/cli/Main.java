package dev.thaw.app.cli;

import dev.thaw.app.config.ConfigException;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.failure.ErrorCauses;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code thaw} command. The launcher runs {@code sql} and {@code demo} from other modules. */
@Command(
    name = "thaw",
    description = "Serves Iceberg history as Kafka topics.",
    subcommands = {
      ServeCommand.class,
      ArchiveCommand.class,
      SearchCommand.class,
      StatusCommand.class,
      DoctorCommand.class,
      VerifyCommand.class,
      RetypeCommand.class,
      UndropCommand.class,
      HoleCommand.class,
      ForgetCommand.class
    },
    footer = {
      "  sql      Query Kafka and Iceberg together: hotset, coldset and merged.",
      "  demo     Run a broker, Thaw and a small bank, all on this machine."
    })
public final class Main {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private Main() {}

  public static void main(String[] arguments) {
    System.exit(commandLine().execute(arguments));
  }

  public static CommandLine commandLine() {
    return commandLine(new Main());
  }

  /** Sets a command up to report a failure as one line and the right exit code. */
  public static CommandLine commandLine(Object command) {
    return new CommandLine(command)
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, commandLine, parsed) -> {
              LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
              commandLine.getErr().println("thaw: " + SafeText.of(ErrorCauses.describe(failure)));
              return failure instanceof ConfigException
                  ? CommandLine.ExitCode.USAGE
                  : CommandLine.ExitCode.SOFTWARE;
            });
  }
}
