package dev.thaw.storage.sql.view;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.safety.claims.ConfiguredTable;
import dev.thaw.storage.safety.claims.ConfiguredTables;
import dev.thaw.storage.safety.claims.TopicClaims;
import dev.thaw.storage.safety.tombstones.CompactedPartition;
import dev.thaw.storage.sql.hot.HotLog;
import dev.thaw.storage.sql.settings.ViewDefinition;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Optional;
import org.apache.iceberg.Table;
import org.apache.kafka.common.Uuid;

/** Refuses to serve {@code merged} where it would look complete but be partial or wrong. */
record CompletenessCheck(
    ViewDefinition definition, ViewDefinition.Topic topic, ViewResources resources) {

  void require(Optional<HotLog> log, Optional<Table> table) {
    if (topic.earlierTable().isPresent() && !topic.skipsEarlierTable()) {
      throw new UnusableTableException(
          "its past is in table %s, whose columns cannot be merged with these. Set `sql: {skip-earlier-table: true}` on the topic to go without it, and list it under `tables:`"
              .formatted(topic.earlierTable().get()));
    }
    if (log.isEmpty()) {
      return;
    }
    // An archive records its topic. Another writer's table does not, and only a claim can tell.
    Optional<TopicIdentity> recorded = table.flatMap(TopicIdentity::find);
    recorded.ifPresent(found -> found.require(log.get().topic().identity(), table.get().name()));
    boolean hasLostRecords = log.get().ranges().stream().anyMatch(range -> range.from() > 0);
    if (table.isEmpty() && definition.table().isPresent() && topic.named() && hasLostRecords) {
      throw new UnusableTableException(
          "table %s does not exist, and Kafka no longer has the first records. Run `thaw archive`, or correct `table:`"
              .formatted(definition.table().get()));
    }
    if (hasLostRecords || (table.isPresent() && recorded.isEmpty())) {
      requireClaimed(log.get(), table);
    }
    recorded.ifPresent(found -> refuseRevivedKeys(log.get(), table.get()));
  }

  private void requireClaimed(HotLog log, Optional<Table> table) {
    Uuid topicId = log.topic().identity().topicId();
    ConfiguredTables tables =
        new ConfiguredTables(
            table.map(found -> ConfiguredTable.of(definition.table().orElseThrow(), found)),
            topic
                .earlierTable()
                .flatMap(id -> resources.table(id).map(found -> ConfiguredTable.of(id, found))));
    TopicClaims claims = resources.claims().latestOf(topic.name());
    claims.requireSameTopic(topicId, tables);
    long[] starts = log.ranges().stream().mapToLong(Range::from).toArray();
    claims.requireNothingMissing(topicId, tables, KafkaTopic.byPartition(starts));
  }

  private void refuseRevivedKeys(HotLog log, Table table) {
    for (CompactedPartition partition : CompactedPartition.atRisk(log.topic(), table)) {
      Optional<?> cause = resources.consumers().with(partition::revivedKeys);
      if (cause.isPresent()) {
        throw new UnusableTableException(cause.get().toString());
      }
    }
  }
}
