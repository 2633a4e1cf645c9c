package dev.thaw.storage.kafka;

import static dev.thaw.storage.kafka.AdminFutures.get;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.table.layout.TopicIdentity;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ReplicaInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;

/**
 * A topic as the brokers described it, with blocking calls for its current offsets. Their arrays
 * are indexed by partition.
 *
 * @param isDeleted whether it is only known from its table. Kafka then has none of its records.
 * @param leadersSeen when every partition was seen to have a leader, by {@link System#nanoTime}
 */
public record KafkaTopic(
    Admin admin,
    TopicIdentity identity,
    int partitions,
    CleanupPolicy cleanupPolicy,
    boolean isDeleted,
    OptionalLong leadersSeen) {
  private static final Duration TRUST_LEADERS = Duration.ofSeconds(1);

  /** The topic that a table holds, even if it was deleted, or another has taken its name since. */
  public static KafkaTopic ofTable(Admin admin, TopicIdentity archived, int archivedPartitions) {
    KafkaTopic deleted =
        new KafkaTopic(
            admin, archived, archivedPartitions, CleanupPolicy.NONE, true, OptionalLong.empty());
    return find(admin, archived.topic())
        .filter(live -> archived.fits(live.identity))
        .orElse(deleted);
  }

  public static KafkaTopic describe(Admin admin, String name) {
    return of(admin, description(admin, name));
  }

  /** Returns nothing if there is no such topic. Throws if Thaw may not see it. */
  public static Optional<KafkaTopic> find(Admin admin, String name) {
    KafkaFuture<Map<String, TopicDescription>> answer =
        admin.describeTopics(List.of(name)).allTopicNames();
    return AdminFutures.isUnknownTopic(answer)
        ? Optional.empty()
        : Optional.of(of(admin, requireNonNull(get(answer, "describe topic " + name).get(name))));
  }

  private static KafkaTopic of(Admin admin, TopicDescription description) {
    String name = description.name();
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
    String cluster = get(admin.describeCluster().clusterId(), "describe the cluster");
    Map<ConfigResource, Config> configs =
        get(admin.describeConfigs(List.of(resource)).all(), "read the config of topic " + name);
    return new KafkaTopic(
        admin,
        new TopicIdentity(cluster, name, description.topicId()),
        description.partitions().size(),
        CleanupPolicy.of(requireNonNull(configs.get(resource))),
        false,
        leaderless(description).isEmpty()
            ? OptionalLong.of(System.nanoTime())
            : OptionalLong.empty());
  }

  public String name() {
    return identity.topic();
  }

  public Set<Integer> allPartitions() {
    return IntStream.range(0, partitions).boxed().collect(toSet());
  }

  /** Throws if the topic was re-created: consumers and DeleteRecords know it only by name. */
  public void requireUnchanged(String table) {
    if (isDeleted) {
      return;
    }
    identity.require(
        new TopicIdentity(identity.clusterId(), name(), description(admin, name()).topicId()),
        table);
  }

  public boolean isUnchanged() {
    return description(admin, name()).topicId().equals(identity.topicId());
  }

  public KafkaTopic describeAgain() {
    return describe(admin, name());
  }

  /** For a deleted topic, each log start is beyond any offset. */
  public long[] logStarts() {
    if (isDeleted) {
      return LongStream.generate(() -> Long.MAX_VALUE).limit(partitions).toArray();
    }
    return offsets(OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  public long[] lastStableOffsets() {
    return offsets(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  public long[] highWatermarks() {
    return offsets(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** The first offsets with a timestamp at or after {@code time}, or else the high watermarks. */
  public long[] offsetsAt(Instant time) {
    // The ends come first, so that a record that arrives in between is not passed over.
    long[] ends = highWatermarks();
    OffsetSpec spec = OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli()));
    long[] found = offsets(spec, IsolationLevel.READ_UNCOMMITTED);
    Arrays.setAll(found, partition -> found[partition] < 0 ? ends[partition] : found[partition]);
    return found;
  }

  /** The bytes of each partition's largest replica: 0 where Thaw may not see them. */
  long[] sizes() {
    List<Integer> leaders =
        description(admin, name()).partitions().stream()
            .flatMap(partition -> Stream.ofNullable(partition.leader()))
            .map(Node::id)
            .distinct()
            .toList();
    long[] sizes = new long[partitions];
    BiConsumer<TopicPartition, ReplicaInfo> add =
        (replica, info) -> {
          if (replica.topic().equals(name()) && replica.partition() < partitions) {
            sizes[replica.partition()] = Math.max(sizes[replica.partition()], info.size());
          }
        };
    AdminFutures.completable(admin.describeLogDirs(leaders).allDescriptions())
        .exceptionally(refused -> Map.of())
        .join()
        .values()
        .forEach(folders -> folders.values().forEach(folder -> folder.replicaInfos().forEach(add)));
    return sizes;
  }

  public void deleteBefore(Map<Integer, Long> offsets) {
    Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
    offsets.forEach(
        (partition, offset) ->
            request.put(
                new TopicPartition(name(), partition), RecordsToDelete.beforeOffset(offset)));
    get(admin.deleteRecords(request).all(), "trim topic " + name());
  }

  private long[] offsets(OffsetSpec spec, IsolationLevel isolation) {
    requireLeaders();
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    for (int partition = 0; partition < partitions; partition++) {
      request.put(new TopicPartition(name(), partition), spec);
    }
    long[] offsets = new long[partitions];
    get(
            admin.listOffsets(request, new ListOffsetsOptions(isolation)).all(),
            "list the offsets of topic " + name())
        .forEach((partition, result) -> offsets[partition.partition()] = result.offset());
    return offsets;
  }

  /** Without a leader, the admin client would ask thousands of times a second until its timeout. */
  private void requireLeaders() {
    if (leadersSeen.isPresent()
        && System.nanoTime() - leadersSeen.getAsLong() < TRUST_LEADERS.toNanos()) {
      return;
    }
    OptionalInt partition = leaderless(description(admin, name()));
    if (partition.isPresent()) {
      throw new IllegalStateException(
          "partition %d of topic %s has no leader. Bring one of its brokers back"
              .formatted(partition.getAsInt(), name()));
    }
  }

  /** The first partition that has no leader. */
  public static OptionalInt leaderless(TopicDescription topic) {
    return topic.partitions().stream()
        .filter(partition -> partition.leader() == null || partition.leader().isEmpty())
        .mapToInt(TopicPartitionInfo::partition)
        .findFirst();
  }

  static TopicDescription description(Admin admin, String name) {
    return requireNonNull(
        get(admin.describeTopics(List.of(name)).allTopicNames(), "describe topic " + name)
            .get(name));
  }

  /** The description also has what Thaw's own user may do. {@code action} is for the error. */
  public static TopicDescription withRights(Admin admin, String name, String action) {
    DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    return requireNonNull(
        get(admin.describeTopics(List.of(name), options).allTopicNames(), action).get(name));
  }

  /** Turns an array that is indexed by partition into a map. */
  public static Map<Integer, Long> byPartition(long[] offsets) {
    return IntStream.range(0, offsets.length)
        .boxed()
        .collect(toMap(partition -> partition, partition -> offsets[partition]));
  }
}
