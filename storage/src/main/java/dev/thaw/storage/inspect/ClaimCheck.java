package dev.thaw.storage.inspect;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.SourceTopic;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.safety.claims.HistoryClaim;
import dev.thaw.storage.safety.claims.ListedTables;
import dev.thaw.storage.safety.claims.TopicClaims;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;

/**
 * Compares the claims with the tables that a config gives a topic, as a replay sees them. It
 * blocks.
 */
public record ClaimCheck(Admin admin, ClaimLog claims, ReplayService history) {

  /** Why consumers of the topic may have to wait for good. {@code tables} has the newest first. */
  public Optional<String> fault(String topic, List<TableBinding> tables) {
    if (claims.of(topic).inForce().isEmpty()
        || tables.stream().anyMatch(table -> table.tableTopic().isPresent())) {
      return Optional.empty();
    }
    try {
      SourceTopic.find(admin, topic).ifPresent(live -> requireWhole(live, tables));
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(ErrorCauses.describe(e));
    }
  }

  /** The topics whose history this deployment has claimed, and no longer serves. */
  public List<TopicStatus> unlisted(Predicate<String> isServed) {
    return claims.ownTopics().stream()
        .filter(isServed.negate())
        .flatMap(
            topic ->
                fault(topic, List.of()).stream()
                    .map(fault -> TopicStatus.ofFault(topic, lastTable(topic), fault)))
        .toList();
  }

  /**
   * The claims that are still to be written for those of the tables that are loaded. Throws if the
   * tables would take the place of one that has history.
   */
  public List<HistoryClaim> unwritten(
      TopicIdentity topic, List<TableBinding> tables, ListedTables loaded) {
    TopicClaims known = claims.latestOf(topic.topic());
    known.requireSameTopic(topic.topicId(), loaded);
    if (known.records(topic.topicId(), loaded)) {
      return List.of();
    }
    if (known.inForce().stream().anyMatch(claim -> !loaded.has(claim.table()))) {
      requireWhole(SourceTopic.describe(admin, topic.topic()), tables);
    }
    return known.claimsFor(topic.topic(), topic.topicId(), loaded, false);
  }

  /** The tables as they were last loaded, without those of another topic. It does not block. */
  public ListedTables loaded(TopicIdentity topic, List<TableBinding> tables) {
    return ListedTables.of(
        tables,
        table ->
            history
                .track(table)
                .current()
                .filter(view -> view.mayBeOf(topic))
                .map(ReplaySnapshot::contents));
  }

  private void requireWhole(SourceTopic topic, List<TableBinding> tables) {
    Uuid topicId = topic.identity().topicId();
    Map<Integer, Long> logStarts = SourceTopic.byPartition(topic.logStarts());
    TopicClaims known = claims.of(topic.name());
    ListedTables listed = loaded(topic.identity(), tables);
    // What was loaded earlier can prove that nothing is missing, but not that something is.
    if (listed.all().size() < tables.size()
        || known.missing(topicId, listed, logStarts).isPresent()) {
      tables.forEach(table -> history.track(table).refresh().join());
      listed = loaded(topic.identity(), tables);
    }
    known.requireSameTopic(topicId, listed);
    known.requireWhole(topicId, listed, logStarts);
  }

  private TableIdentifier lastTable(String topic) {
    return TableIdentifier.parse(
        claims.of(topic).inForce().stream()
            .map(HistoryClaim::tableName)
            .reduce("unknown", (older, newer) -> newer));
  }
}
