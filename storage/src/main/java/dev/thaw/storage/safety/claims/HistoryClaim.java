package dev.thaw.storage.safety.claims;

import dev.thaw.storage.record.Range;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.Uuid;

/**
 * One deployment's statement that a table holds a topic's history.
 *
 * @param topicId the zero id if the broker had none
 * @param offsets by partition. For another writer's table each is empty, and only gives the start.
 * @param earlier the tables that were served before this one's start
 * @param hasTrimmed whether the deployment has deleted records from Kafka because this table had
 *     them
 * @param forgotten whether {@code thaw forget} has ended the claim for this deployment
 */
public record HistoryClaim(
    String topic,
    Uuid topicId,
    UUID table,
    String tableName,
    DeploymentIdentity deployment,
    Map<Integer, Range> offsets,
    Set<UUID> earlier,
    boolean hasTrimmed,
    boolean forgotten) {

  public boolean isOf(Uuid liveId) {
    return Uuid.ZERO_UUID.equals(topicId) || topicId.equals(liveId);
  }

  boolean isBy(DeploymentIdentity other) {
    return deployment.id().equals(other.id());
  }

  /** A partition that was added after the claim began at 0. */
  Range offsets(int partition) {
    return offsets.getOrDefault(partition, new Range(0, 0));
  }

  /** Archivers write in any order, so a later claim may know less than {@code older}. */
  HistoryClaim after(HistoryClaim older) {
    if (forgotten || older.forgotten || !older.isOf(topicId)) {
      return this;
    }
    Map<Integer, Range> widest = new HashMap<>(older.offsets);
    offsets.forEach((partition, range) -> widest.merge(partition, range, Range::enclosing));
    Set<UUID> allEarlier = new HashSet<>(older.earlier);
    allEarlier.addAll(earlier);
    return new HistoryClaim(
        topic,
        topicId,
        table,
        tableName,
        deployment,
        widest,
        allEarlier,
        hasTrimmed || older.hasTrimmed,
        false);
  }

  HistoryClaim forgottenBy(DeploymentIdentity forgetting) {
    return new HistoryClaim(
        topic, topicId, table, tableName, forgetting, offsets, earlier, hasTrimmed, true);
  }
}
