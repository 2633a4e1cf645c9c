package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.TopicClaims;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "forget",
    description = "End Thaw's duty to a topic's history. It deletes no table.")
final class ForgetCommand extends ConfigCommand {
  @Parameters(
      paramLabel = "TOPIC",
      description = "A topic whose history Thaw has served or archived.")
  String name = "";

  @Option(names = "--yes", description = "Do it. Without this, only say what it would do.")
  boolean yes;

  @Override
  boolean run(ThawConfig config) {
    // The catalog is never opened, since it may be what was lost.
    try (ArchiveSources sources = ArchiverSetup.sources(config)) {
      boolean exists = sources.topicNames().contains(name);
      ClaimLog log = sources.claims();
      log.requireWritable();
      TopicClaims claims = log.of(name);
      if (claims.active().isEmpty()) {
        if (!exists && claims.entries().isEmpty()) {
          throw new IllegalArgumentException(
              "Kafka has no topic %s, and Thaw remembers no history of one".formatted(name));
        }
        print("Thaw remembers no history of %s. Nothing was changed.", name);
        return true;
      }
      print("Thaw remembers that %s has history in:", name);
      claims.active().stream()
          .map(
              claim ->
                  "  table %s (UUID %s) of %s"
                      .formatted(claim.tableName(), claim.table(), claim.deployment().catalog()))
          .distinct()
          .forEach(line -> print("%s", line));
      if (yes) {
        log.write(claims.asForgotten());
      }
    }
    print(
        yes
            ? "Forgotten. Consumers at offsets that Kafka no longer has now reset, as on the"
                + " broker. No table was changed."
            : "Nothing was changed. With --yes, consumers at offsets that Kafka no longer has would"
                + " reset, as on the broker. No table would be changed.");
    Optional<ServedTopic> listed = config.topics().served(name);
    if (listed.isPresent()) {
      print(
          "%s still gives the topic table %s. Thaw serves that table and remembers it anew, unless"
              + " you remove the entry.",
          config.file(), listed.get().table());
    }
    return true;
  }
}
