package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.TopicClaims;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "forget",
    description = "End Thaw's duty to a topic's history. It deletes no table.")
final class ForgetCommand implements Callable<Integer> {
  @Mixin ConfigOption configOption = new ConfigOption();

  @Parameters(
      paramLabel = "TOPIC",
      description = "A topic whose history Thaw has served or archived.")
  String name = "";

  @Option(names = "--yes", description = "Do it. Without this, only say what it would do.")
  boolean yes;

  @Override
  public Integer call() {
    ThawConfig config = configOption.load();
    // The catalog is never opened, since it may be what was lost.
    try (ArchiveSources sources = ArchiverSetup.sources(config)) {
      boolean exists = sources.topicNames().contains(name);
      ClaimLog log = sources.claims();
      log.requireWritable();
      TopicClaims claims = log.of(name);
      if (claims.inForce().isEmpty()) {
        if (!exists && claims.entries().isEmpty()) {
          throw new IllegalArgumentException(
              "Kafka has no topic %s, and Thaw remembers no history of one".formatted(name));
        }
        print("Thaw remembers no history of " + name + ". Nothing was changed.");
        return CommandLine.ExitCode.OK;
      }
      print("Thaw remembers that " + name + " has history in:");
      claims.inForce().stream()
          .map(
              claim ->
                  "  table %s (UUID %s) of %s"
                      .formatted(claim.tableName(), claim.table(), claim.deployment().catalog()))
          .distinct()
          .forEach(ForgetCommand::print);
      if (yes) {
        log.write(claims.forgotten());
      }
    }
    print(
        yes
            ? "Forgotten. Consumers at offsets that Kafka no longer has now reset, as on the"
                + " broker. No table was changed."
            : "Nothing was changed. With --yes, consumers at offsets that Kafka no longer has would"
                + " reset, as on the broker. No table would be changed.");
    config
        .topics()
        .served(name)
        .ifPresent(
            topic ->
                print(
                    "%s still gives the topic table %s. Thaw serves that table and remembers it anew, unless you remove the entry."
                        .formatted(config.file(), topic.table())));
    return CommandLine.ExitCode.OK;
  }

  private static void print(String line) {
    System.out.println(SafeText.of(line));
  }
}
