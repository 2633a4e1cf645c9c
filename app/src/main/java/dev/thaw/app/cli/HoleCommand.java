package dev.thaw.app.cli;

import static java.util.stream.Collectors.joining;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.repair.DamagedFileRemoval;
import dev.thaw.storage.archive.repair.FileDamage;
import dev.thaw.storage.archive.repair.PartitionLoss;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "hole",
    description = "Give up a damaged data file, and record what Kafka no longer has as a hole.")
final class HoleCommand extends ConfigCommand {
  @Parameters(paramLabel = "TOPIC", description = "A topic that has `archive:`.")
  String name = "";

  @Option(
      names = "--file",
      required = true,
      paramLabel = "LOCATION",
      description = "The data file, as the error names it. Repeat it for more.")
  List<String> files = new ArrayList<>();

  @Option(names = "--yes", description = "Do it. Without this, only say what would be lost.")
  boolean yes;

  @Override
  boolean run(ThawConfig config) {
    ArchivedTopic topic = config.topics().archived(name).orElse(null);
    if (topic == null) {
      throw new ConfigException(
          "%s: no entry of topics gives %s `archive:`".formatted(config.file(), name));
    }
    try (ArchiveSources sources = ArchiverSetup.sources(config)) {
      ArchiverContext archiver = sources.context(ArchiveSources.Use.EXISTING_TABLES);
      try (TopicReader reader = archiver.newReader()) {
        DamagedFileRemoval removal = new DamagedFileRemoval(archiver, topic, reader, files);
        print("%s, table %s", name, topic.table());
        removal.damage().forEach(HoleCommand::printDamage);
        printLosses(yes ? removal.commit() : removal.preview(), removal.isCompacted());
      }
    }
    System.out.println(
        yes
            ? "Removed from the table. Clean-up deletes what is left of a file, so copy it now to"
                + " keep it."
            : "Nothing was changed. If you have a backup, restore the file instead. To give it up,"
                + " add --yes.");
    return true;
  }

  private static void printDamage(FileDamage damage) {
    print("  %s", damage.file().location());
    print(
        "    had %,d rows, and cannot be read: %s", damage.file().recordCount(), damage.problem());
    if (damage.recordsIntact()) {
      print("    Its keys, values and headers are intact: another engine can still copy them out.");
    }
  }

  private void printLosses(List<PartitionLoss> losses, boolean compacted) {
    for (PartitionLoss loss : losses) {
      if (!loss.fromKafka().isEmpty()) {
        print(
            "  partition %d: offsets %s %s copied again from Kafka",
            loss.partition(), list(loss.fromKafka()), yes ? "were" : "would be");
      }
      if (loss.holes().isEmpty()) {
        print("  partition %d: no hole", loss.partition());
      } else {
        print(
            "  partition %d: offsets %s %s a hole. Records lost for good: up to %,d",
            loss.partition(),
            list(loss.holes()),
            yes ? "are now" : "would become",
            loss.lostOffsets());
      }
    }
    if (losses.stream().anyMatch(loss -> !loss.fromKafka().isEmpty())) {
      print(
          "Rows that SQL deleted from such a file come back with Kafka's copy. Delete them again.");
      if (compacted) {
        print(
            "The topic is compacted. What Kafka has cleaned away, tombstones too, becomes a gap.");
      }
      if (!yes) {
        print("Trimming and Kafka's retention can still remove that copy, so do not wait long.");
      }
    }
  }

  private static String list(List<Range> ranges) {
    return ranges.stream().map(Range::toString).collect(joining(", "));
  }
}
