package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.inspect.LatestStatus;
import dev.thaw.storage.inspect.ReplayCheck;
import dev.thaw.storage.inspect.StatusCheck;
import dev.thaw.storage.inspect.TopicStatus;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Show where each partition's records are, and what holds archiving or trimming back.")
final class StatusCommand extends ConfigCommand {
  @Option(names = "--json", description = "Print JSON, for programs.")
  boolean json;

  @Override
  boolean run(ThawConfig config) {
    List<TopicStatus> topics = new ArrayList<>();
    List<LatestStatus> latest = new ArrayList<>();
    try (InspectionContext inspection = new InspectionContext(config)) {
      ArchiverContext archiver = inspection.archiver();
      StatusCheck check = new StatusCheck(archiver, inspection.reader());
      for (ServedTopic topic : inspection.topics()) {
        String name = topic.name();
        TopicStatus status =
            inspection
                .foreignCheck(topic)
                .map(ReplayCheck::status)
                .orElseGet(() -> check.of(name, topic.table(), config.topics().archived(name)));
        topics.add(status.withFault(inspection.missingHistory(topic)));
        config
            .topics()
            .archived(name)
            .filter(archived -> archived.latest().isPresent())
            .map(archived -> LatestStatus.of(archiver.catalog(), archived, archiver.registry()))
            .ifPresent(latest::add);
      }
      topics.addAll(inspection.unlisted());
    }
    List<FilterStatus> filters = FilterStatus.allOf(config);
    System.out.print(
        json ? StatusJson.of(topics, filters, latest) : StatusText.of(topics, filters, latest));
    return topics.stream().noneMatch(TopicStatus::hasFault)
        && filters.stream().allMatch(filter -> filter.fault().isEmpty())
        && latest.stream().allMatch(rows -> rows.fault().isEmpty());
  }
}
