package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.storage.inspect.ReplayCheck;
import dev.thaw.storage.inspect.StatusCheck;
import dev.thaw.storage.inspect.TopicStatus;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Show where each partition's records are, and what holds archiving or trimming back.")
final class StatusCommand implements Callable<Integer> {
  @Mixin ConfigOption configOption = new ConfigOption();

  @Option(names = "--json", description = "Print JSON, for programs.")
  boolean json;

  @Override
  public Integer call() {
    ThawConfig config = configOption.load();
    List<TopicStatus> topics;
    try (InspectionContext inspection = new InspectionContext(config)) {
      StatusCheck check = new StatusCheck(inspection.archiver(), inspection.reader());
      topics =
          Stream.concat(
                  inspection.topics().stream()
                      .map(
                          topic ->
                              inspection
                                  .readOnly(topic)
                                  .map(ReplayCheck::status)
                                  .orElseGet(
                                      () ->
                                          check.of(
                                              topic.name(),
                                              topic.table(),
                                              config.topics().archived(topic.name())))
                                  .with(inspection.missingHistory(topic))),
                  inspection.unlisted().stream())
              .toList();
    }
    System.out.print(json ? StatusJson.of(topics) : StatusText.of(topics));
    return topics.stream().anyMatch(TopicStatus::hasFault)
        ? CommandLine.ExitCode.SOFTWARE
        : CommandLine.ExitCode.OK;
  }
}
