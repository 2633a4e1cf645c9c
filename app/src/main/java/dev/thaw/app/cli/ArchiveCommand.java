package dev.thaw.app.cli;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiveServer;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.archive.ArchiveReport;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import java.util.Locale;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "archive",
    description =
        "Copy topics into Iceberg, trim Kafka where the config says so, and maintain the tables.")
final class ArchiveCommand extends ConfigCommand implements ArchiverContext.Listener {
  private final ProgressLine progress = new ProgressLine();

  @Option(names = "--once", description = "Archive what is there now, and exit.")
  boolean once;

  @Override
  boolean run(ThawConfig config) throws InterruptedException {
    if (!config.topics().archivesAny()) {
      throw new ConfigException(
          config.file() + ": no entry of topics has `archive:`, so there is nothing to archive");
    }
    if (once) {
      return ArchiverSetup.once(config, this, this::finished);
    }
    CountDownLatch stop = StopSignal.install();
    try (ArchiveServer server = ArchiveServer.start(config, this)) {
      System.out.println("Thaw is archiving. Press Ctrl-C to stop.");
      stop.await();
    }
    return true;
  }

  @Override
  public void progress(String topic, long done, long total) {
    progress.show("Archiving " + topic, done, total);
  }

  private void finished(ArchivedTopic topic, ArchiveReport report) {
    progress.clear();
    if (report.faults().isEmpty() || report.records() > 0 || report.trimmed() > 0) {
      System.out.printf(
          Locale.ROOT,
          "%s: archived %,d records into %s%s, trimmed %,d offsets from Kafka%n",
          topic.name(),
          report.records(),
          topic.table(),
          undecoded(report.undecoded()),
          report.trimmed());
    }
    report
        .faults()
        .forEach(fault -> System.err.println("thaw: " + topic.name() + ": " + SafeText.of(fault)));
  }

  static String undecoded(long count) {
    return count == 0
        ? ""
        : String.format(Locale.ROOT, " (%,d could not be decoded: see kafka_error)", count);
  }
}
