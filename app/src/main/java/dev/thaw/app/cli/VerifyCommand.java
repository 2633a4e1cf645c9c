package dev.thaw.app.cli;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.inspect.ArchiveVerifier;
import dev.thaw.storage.inspect.ArchiveVerifier.Result;
import dev.thaw.storage.inspect.TopicStatus;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Compare Kafka and Iceberg record by record, and look for duplicates and holes.")
final class VerifyCommand extends ConfigCommand {
  private final ProgressLine progress = new ProgressLine();

  @Parameters(arity = "0..1", paramLabel = "TOPIC", description = "Only this topic.")
  @Nullable String only;

  @Override
  boolean run(ThawConfig config) {
    Optional<ServedTopic> chosen = Optional.ofNullable(only).flatMap(config.topics()::served);
    boolean passed = true;
    try (InspectionContext inspection = new InspectionContext(config)) {
      List<ServedTopic> topics =
          only == null
              ? inspection.topics().stream().filter(inspection::hasHistory).toList()
              : chosen.stream().toList();
      List<TopicStatus> unlisted =
          inspection.unlisted().stream()
              .filter(topic -> only == null || topic.topic().equals(only))
              .toList();
      if (topics.isEmpty() && unlisted.isEmpty()) {
        if (only != null) {
          throw new ConfigException(
              "%s: no entry of topics gives %s a table".formatted(config.file(), only));
        }
        System.out.println("No topic of the config has a table.");
      }
      for (ServedTopic topic : topics) {
        passed &= verify(inspection, topic);
      }
      for (TopicStatus topic : unlisted) {
        List<String> faults = topic.fault().stream().toList();
        passed &= report(topic.topic(), topic.table(), new Result(0, 0, faults));
      }
    }
    return passed;
  }

  private boolean verify(InspectionContext inspection, ServedTopic topic) {
    Result result;
    try {
      result =
          inspection
              .foreignCheck(topic)
              .map(check -> check.verify(inspection.reader()))
              .orElseGet(() -> verifyArchive(inspection, topic));
    } catch (RuntimeException e) {
      result = new Result(0, 0, List.of(ErrorCauses.describe(e)));
    }
    progress.clear();
    List<String> faults =
        Stream.concat(inspection.missingHistory(topic).stream(), result.faults().stream())
            .distinct()
            .toList();
    return report(
        topic.name(), topic.table(), new Result(result.rows(), result.compared(), faults));
  }

  /** Prints the result, and returns whether it is free of faults. */
  private static boolean report(String topic, TableIdentifier table, Result result) {
    System.out.printf(
        Locale.ROOT,
        "%s: %s. Read %,d rows of %s, and compared %,d records with Kafka%n",
        topic,
        result.faults().isEmpty() ? "OK" : "FAILED",
        result.rows(),
        table,
        result.compared());
    result.faults().forEach(fault -> print("  %s", fault));
    return result.faults().isEmpty();
  }

  private Result verifyArchive(InspectionContext inspection, ServedTopic topic) {
    return new ArchiveVerifier(
            inspection.archiver().open(topic.name(), topic.table()),
            inspection.replay().track(topic.source()),
            inspection.reader())
        .run(
            (done, total) ->
                progress.show("Verifying the partitions of " + topic.name(), done, total));
  }
}
