package dev.thaw.app.cli;

import dev.thaw.app.config.ConfigException;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.config.TimeParser;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.log.SafeText;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.archive.maintain.TableRetyper;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.table.retype.RetypePreview;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "retype",
    description = "Compute a table's typed columns again from the stored bytes.")
final class RetypeCommand implements Callable<Integer> {
  /** So many rows are checked in seconds. */
  private static final long PREVIEW_ROWS = 1_000_000;

  private final ProgressLine progress = new ProgressLine();

  @Mixin ConfigOption configOption = new ConfigOption();

  @Parameters(paramLabel = "TOPIC", description = "A topic that has `archive:` and typed columns.")
  String name = "";

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description =
          "Only records with this timestamp or a later one, such as 2026-01-31T08:00:00Z.")
  @Nullable String from;

  @Option(
      names = "--dry-run",
      description = "Only say which columns would lose values, by all rows.")
  boolean isDryRun;

  @Override
  public Integer call() {
    ThawConfig config = configOption.load();
    Optional<Instant> since =
        Optional.ofNullable(from)
            .map(
                text ->
                    TimeParser.parse(text)
                        .orElseThrow(
                            () ->
                                new ConfigException(
                                    "--from must be %s, not \"%s\""
                                        .formatted(TimeParser.EXAMPLE, text))));
    ArchivedTopic topic =
        config
            .topics()
            .archived(name)
            .filter(found -> found.columns().isTyped())
            .orElseThrow(
                () ->
                    new ConfigException(
                        "%s: no entry of topics gives %s both `archive:` and typed columns"
                            .formatted(config.file(), name)));
    try (ArchiveSources sources = ArchiverSetup.sources(config)) {
      TableRetyper retype =
          sources.archiver(ArchiveSources.Use.EXISTING_TABLES).retype(topic, since);
      print(retype.preview(isDryRun ? Long.MAX_VALUE : PREVIEW_ROWS));
      if (isDryRun) {
        return CommandLine.ExitCode.OK;
      }
      TableRetyper.Result result =
          retype.run((done, total) -> progress.show("Retyping " + name, done, total));
      progress.clear();
      System.out.printf(
          Locale.ROOT,
          "%s: retyped %,d rows of %s%s%n",
          name,
          result.rows(),
          topic.table(),
          ArchiveCommand.undecoded(result.failed()));
    }
    return CommandLine.ExitCode.OK;
  }

  private void print(RetypePreview preview) {
    String extent =
        preview.checked() == preview.rows()
            ? ""
            : String.format(
                Locale.ROOT,
                ", by a sample of %,d rows. --dry-run checks all %,d",
                preview.checked(),
                preview.rows());
    if (!preview.emptied().isEmpty()) {
      System.out.printf(
          "%s: with this config, retyping would empty these columns%s%n", name, extent);
      preview
          .emptied()
          .forEach(
              (column, rows) ->
                  System.out.printf(Locale.ROOT, "  %s, in %,d rows%n", SafeText.of(column), rows));
      System.out.println("The records stay, so retyping with the earlier config fills them again.");
    } else if (isDryRun) {
      System.out.printf("%s: retyping would empty no column%n", name);
    }
  }
}
