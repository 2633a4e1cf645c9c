package dev.thaw.testkit;

import static dev.thaw.testkit.KafkaCluster.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** A topic, and what tests do to it directly, not through Thaw. */
public record TestTopic(KafkaCluster cluster, String name, Uuid id, int partitionCount) {

  public TopicPartition partition(int index) {
    return new TopicPartition(name, index);
  }

  public List<TopicPartition> partitions() {
    return IntStream.range(0, partitionCount).mapToObj(this::partition).toList();
  }

  public TopicDescription describe() {
    return requireNonNull(
        get(cluster.admin().describeTopics(List.of(name)).allTopicNames()).get(name));
  }

  public List<Long> starts() {
    return offsets(OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Returns the first offsets that tiered storage has left on the broker's own disk. */
  public List<Long> localStarts() {
    return offsets(OffsetSpec.earliestLocal(), IsolationLevel.READ_UNCOMMITTED);
  }

  public List<Long> ends() {
    return offsets(OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  /** Appends {@code count} small records to each partition. */
  public TestTopic append(int count) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int i = 0; i < count * partitionCount; i++) {
      records.add(
          record(i % partitionCount, System.currentTimeMillis(), ("value " + i).getBytes(UTF_8)));
    }
    return send(records);
  }

  /** Appends one record to partition 0 for each timestamp. */
  public TestTopic appendAt(long... timestamps) {
    return send(
        Arrays.stream(timestamps)
            .mapToObj(time -> record(0, time, ("at " + time).getBytes(UTF_8)))
            .toList());
  }

  public ProducerRecord<byte[], byte[]> record(int partition, long timestamp, byte[] value) {
    return new ProducerRecord<>(name, partition, timestamp, "key".getBytes(UTF_8), value);
  }

  public TestTopic send(List<ProducerRecord<byte[], byte[]>> records) {
    try (Producer<byte[], byte[]> producer = Clients.producer(cluster.bootstrap(), Map.of())) {
      Clients.send(producer, records);
    }
    return this;
  }

  /** Writes one transaction to partition 0, and waits for its marker. */
  public TestTopic transaction(boolean commit, String... values) {
    return transaction(
        commit,
        Arrays.stream(values)
            .map(value -> record(0, System.currentTimeMillis(), value.getBytes(UTF_8)))
            .toList());
  }

  public TestTopic transaction(boolean commit, List<ProducerRecord<byte[], byte[]>> records) {
    try (Producer<byte[], byte[]> producer =
        Clients.producer(cluster.bootstrap(), Map.of("transactional.id", name))) {
      producer.initTransactions();
      producer.beginTransaction();
      Clients.send(producer, records);
      if (commit) {
        producer.commitTransaction();
      } else {
        producer.abortTransaction();
      }
    }
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(() -> offsets(OffsetSpec.latest(), IsolationLevel.READ_COMMITTED).equals(ends()));
    return this;
  }

  /** Drops records from partition 0, as Kafka's own retention would. */
  public TestTopic deleteBefore(long offset) {
    get(
        cluster
            .admin()
            .deleteRecords(Map.of(partition(0), RecordsToDelete.beforeOffset(offset)))
            .all());
    return this;
  }

  /** Makes every partition's log start at {@code offset}, as if it had had that many records. */
  public TestTopic skip(int offset) {
    try (Producer<byte[], byte[]> producer = Clients.producer(cluster.bootstrap(), Map.of())) {
      for (long i = 0; i < (long) offset * partitionCount; i++) {
        producer.send(new ProducerRecord<>(name, (int) (i % partitionCount), null, null));
      }
    }
    get(
        cluster
            .admin()
            .deleteRecords(
                partitions().stream()
                    .collect(
                        Collectors.toMap(key -> key, key -> RecordsToDelete.beforeOffset(offset))))
            .all());
    return this;
  }

  /** Deletes the topic, and creates an empty one of the same name. */
  public TestTopic recreate() {
    get(cluster.admin().deleteTopics(List.of(name)).all());
    return cluster.create(new NewTopic(name, partitionCount, (short) 1));
  }

  /** Lets a SASL user do anything with this topic, and with no other. */
  public void allowAll(String user) {
    get(
        cluster
            .admin()
            .createAcls(
                List.of(
                    new AclBinding(
                        new ResourcePattern(ResourceType.TOPIC, name, PatternType.LITERAL),
                        new AccessControlEntry(
                            "User:" + user, "*", AclOperation.ALL, AclPermissionType.ALLOW))))
            .all());
  }

  public TestTopic configure(String key, String value) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
    AlterConfigOp change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    get(cluster.admin().incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
    await()
        .until(
            () ->
                value.equals(
                    get(cluster.admin().describeConfigs(List.of(resource)).all())
                        .getOrDefault(
                            resource, new org.apache.kafka.clients.admin.Config(List.of()))
                        .get(key)
                        .value()));
    return this;
  }

  /** Reads every committed record that the broker has. */
  public List<SeenRecord> read() {
    // Closing the consumer waits for its last fetch, which finds nothing.
    return Clients.readAll(cluster.bootstrap(), this, Map.of("fetch.max.wait.ms", 10));
  }

  private List<Long> offsets(OffsetSpec spec, IsolationLevel isolation) {
    ListOffsetsResult result =
        cluster
            .admin()
            .listOffsets(
                partitions().stream().collect(Collectors.toMap(key -> key, key -> spec)),
                new ListOffsetsOptions(isolation));
    return partitions().stream()
        .map(partition -> get(result.partitionResult(partition)).offset())
        .toList();
  }
}
