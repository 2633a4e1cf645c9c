package dev.thaw.sqlshell;

import dev.thaw.app.cli.Main;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "thaw sql",
    description = "Query Kafka and Iceberg together: hotset, coldset and merged.")
public final class SqlCommand implements Callable<Integer> {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Option(
      names = "--config",
      required = true,
      paramLabel = "FILE",
      description = "The YAML config.")
  Path config = Path.of("");

  @Mixin QueryOptions query = new QueryOptions();

  private SqlCommand() {}

  public static void main(String[] arguments) {
    DuckDbLibrary.loadInBackground();
    System.exit(Main.commandLine(new SqlCommand()).execute(arguments));
  }

  @Override
  public Integer call() throws IOException, SQLException {
    return query.run(config);
  }
}
