package dev.thaw.proxy.route.served;

import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.storage.replay.FilterService;
import dev.thaw.storage.replay.ReplayService;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * What all client connections share. Every part is thread-safe.
 *
 * @param served finds a topic by name
 * @param filtered finds a filtered topic by name. No name is in both.
 * @param revision rises when {@code served} may give other answers
 */
public record RouteContext(
    Function<String, Optional<ServedTopic>> served,
    Function<String, Optional<FilteredTopic>> filtered,
    IntSupplier revision,
    ReplayService replay,
    FilterService filters,
    TopicDirectory directory,
    LeaderOffsets leaderOffsets,
    StandInTopics standIns,
    TableClaimer claimer,
    SourceClaimer sources,
    LostHistoryGuard lostHistory,
    DeletedKeyGuard deletedKeys,
    ColdReadQuota quota,
    CodecChooser codecs,
    IncidentLog incidents,
    FetchMetrics metrics) {
  /** Whether the topic is served, or is given by an id whose name is not known yet. */
  public boolean mayServe(WirePartition key) {
    Optional<String> name = key.name(directory);
    return name.isEmpty() || serves(name.get());
  }

  public boolean serves(String topic) {
    return served.apply(topic).isPresent() || filtered.apply(topic).isPresent();
  }
}
