package dev.thaw.demo;

import static java.util.Objects.requireNonNull;

import dev.thaw.sqlshell.QueryOptions;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.ParentCommand;

@Command(name = "sql", description = "Query the running demo: hotset, coldset and merged.")
final class DemoSqlCommand implements Callable<Integer> {
  @ParentCommand @Nullable DemoCommand demo;

  @Mixin QueryOptions query = new QueryOptions();

  @Override
  public Integer call() throws IOException, SQLException {
    DemoFolder folder = DemoFolder.loaded(requireNonNull(demo).dir);
    DemoPorts.requireListening(DemoPorts.BROKER);
    return query.run(folder.config());
  }
}
