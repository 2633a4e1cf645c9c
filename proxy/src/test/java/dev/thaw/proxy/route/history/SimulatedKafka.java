package dev.thaw.proxy.route.history;

import dev.thaw.storage.archive.trim.ClusterGroups;
import dev.thaw.storage.archive.trim.ReadingGroup;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.safety.claims.DeploymentIdentity;
import dev.thaw.storage.safety.claims.HistoryClaim;
import dev.thaw.storage.safety.claims.TopicClaims;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** One topic, the claims and one group that reads the brokers, in memory. */
final class SimulatedKafka {
  static final String TOPIC = "orders";
  static final int PARTITIONS = 2;
  static final String GROUP = "nightly";

  final long[] starts = new long[PARTITIONS];
  final long[] ends = new long[PARTITIONS];
  final Map<TopicPartition, Long> commits = new HashMap<>();
  TopicIdentity identity = new TopicIdentity("cluster", TOPIC, new Uuid(1, 1));
  boolean claimsAreWritable = true;

  /** Only the last of each key, as the most eager cleaner would leave them. */
  private final Map<List<Object>, HistoryClaim> claims = new LinkedHashMap<>();

  /** The other offsets are markers. */
  static boolean isRecord(long offset) {
    return offset % 7 != 3;
  }

  Map<Integer, Long> logStarts() {
    return KafkaTopic.byPartition(starts);
  }

  void recreate() {
    identity =
        new TopicIdentity(
            "cluster", TOPIC, new Uuid(1, identity.topicId().getLeastSignificantBits() + 1));
    Arrays.fill(starts, 0);
    Arrays.fill(ends, 0);
    commits.clear();
  }

  /** What a process that has just started would read. */
  TopicClaims claims(DeploymentIdentity viewer) {
    TopicClaims known = new TopicClaims(viewer, List.of());
    for (HistoryClaim claim : claims.values()) {
      known = known.with(claim);
    }
    return known;
  }

  /** Returns whether it could. */
  boolean write(List<HistoryClaim> written) {
    if (claimsAreWritable) {
      for (HistoryClaim claim : written) {
        HistoryClaim completed = claims(claim.deployment()).merged(claim);
        List<Object> key = List.of(claim.table(), claim.deployment());
        claims.remove(key);
        claims.put(key, completed);
      }
    }
    return claimsAreWritable;
  }

  ClusterGroups groups() {
    return new ClusterGroups(
        true,
        new TreeMap<>(Map.of(GROUP, ReadingGroup.of(Stream.empty(), Map.copyOf(commits)))),
        new TreeMap<>());
  }
}
