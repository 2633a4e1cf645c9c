package dev.thaw.demo;

import static java.util.Objects.requireNonNull;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.log.SafeText;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** Stands in for a SQL engine that updates a table. It talks to neither Kafka nor Thaw. */
@Command(name = "rename", description = "Rename a branch in the demo's Iceberg table.")
final class RenameCommand implements Callable<Integer> {
  @ParentCommand @Nullable DemoCommand demo;

  @Parameters(index = "0", paramLabel = "ID", description = "The branch's id, from 0.")
  int id;

  @Parameters(index = "1", paramLabel = "NAME", description = "Its new name.")
  String name = "";

  @Override
  public Integer call() throws IOException {
    ThawConfig config = ThawConfig.load(DemoFolder.loaded(requireNonNull(demo).dir).config());
    String before = BranchTable.rename(config, id, name);
    System.out.println(
        SafeText.of(
            "Renamed %s to %s in table %s".formatted(before, name, BranchTable.id(config))));
    return CommandLine.ExitCode.OK;
  }
}
