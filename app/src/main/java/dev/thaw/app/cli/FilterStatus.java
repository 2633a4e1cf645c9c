package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.RouteServices;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.settings.FilterSettings;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Whether {@code thaw serve} would serve a filtered topic.
 *
 * @param source the topic itself, for a table topic with {@code where}
 */
record FilterStatus(String topic, String source, Optional<String> fault) {
  /** Blocks, and changes nothing. */
  static List<FilterStatus> allOf(ThawConfig config) {
    if (config.topics().filtered().isEmpty()) {
      return List.of();
    }
    try (RouteServices services = RouteServices.readOnly(config)) {
      List<CompletableFuture<FilterStatus>> checks =
          config.topics().filtered().stream().map(topic -> check(services.reader(topic))).toList();
      return checks.stream().map(CompletableFuture::join).toList();
    }
  }

  private static CompletableFuture<FilterStatus> check(FilteredReader reader) {
    FilterSettings filter = reader.topic().filter();
    return reader
        .context()
        .standIns()
        .describe(filter.topic())
        .thenAccept(StandInTopics.State::requireEmpty)
        .thenCompose(empty -> reader.partitions())
        .thenCompose(partitions -> reader.checkServable())
        .handle(
            (fits, failure) ->
                new FilterStatus(
                    filter.topic(),
                    filter.source(),
                    Optional.ofNullable(failure).map(ErrorCauses::describe)));
  }
}
