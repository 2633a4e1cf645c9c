package dev.thaw.app.cli;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.inspect.ArchiveVerifier;
import dev.thaw.storage.inspect.TopicStatus;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Compare Kafka and Iceberg record by record, and look for duplicates and holes.")
final class VerifyCommand implements Callable<Integer> {
  private final ProgressLine progress = new ProgressLine();

  @Mixin ConfigOption configOption = new ConfigOption();

  @Parameters(arity = "0..1", paramLabel = "TOPIC", description = "Only this topic.")
  @Nullable String only;

  @Override
  public Integer call() {
    ThawConfig config = configOption.load();
    Optional<ServedTopic> chosen = Optional.ofNullable(only).flatMap(config.topics()::served);
    boolean sound = true;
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
        sound &= verify(inspection, topic);
      }
      for (TopicStatus topic : unlisted) {
        sound &=
            print(
                topic.topic(),
                topic.table(),
                new ArchiveVerifier.Result(0, 0, topic.fault().stream().toList()));
      }
    }
    return sound ? CommandLine.ExitCode.OK : CommandLine.ExitCode.SOFTWARE;
  }

  private boolean verify(InspectionContext inspection, ServedTopic topic) {
    ArchiveVerifier.Result result;
    try {
      result =
          inspection
              .readOnly(topic)
              .map(check -> check.verify(inspection.reader()))
              .orElseGet(() -> verifyArchive(inspection, topic));
    } catch (RuntimeException e) {
      result = new ArchiveVerifier.Result(0, 0, List.of(ErrorCauses.describe(e)));
    }
    progress.clear();
    return print(
        topic.name(),
        topic.table(),
        new ArchiveVerifier.Result(
            result.rows(),
            result.compared(),
            Stream.concat(inspection.missingHistory(topic).stream(), result.faults().stream())
                .distinct()
                .toList()));
  }

  /** Returns whether it found no fault. */
  private static boolean print(String topic, TableIdentifier table, ArchiveVerifier.Result result) {
    System.out.printf(
        Locale.ROOT,
        "%s: %s. Read %,d rows of %s, and compared %,d records with Kafka%n",
        topic,
        result.faults().isEmpty() ? "OK" : "FAILED",
        result.rows(),
        table,
        result.compared());
    result.faults().forEach(fault -> System.out.println("  " + SafeText.of(fault)));
    return result.faults().isEmpty();
  }

  private ArchiveVerifier.Result verifyArchive(InspectionContext inspection, ServedTopic topic) {
    return new ArchiveVerifier(
            inspection.archiver().open(topic.name(), topic.table()),
            inspection.history().track(topic.source()),
            inspection.reader())
        .run(
            (done, total) ->
                progress.show("Verifying the partitions of " + topic.name(), done, total));
  }
}
