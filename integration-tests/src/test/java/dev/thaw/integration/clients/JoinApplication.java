package dev.thaw.integration.clients;

import static dev.thaw.testkit.KafkaCluster.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.thaw.testkit.TestTopic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;

/** A Kafka Streams application that joins each action to its user as of that time. */
final class JoinApplication {
  private final TestTopic actions;
  private final TestTopic users;
  private final TestTopic output;
  private final Properties settings = new Properties();

  JoinApplication(TestTopic actions, TestTopic users, Path folder, Map<String, String> extra) {
    this.actions = actions;
    this.users = users;
    output = actions.cluster().newTopic("joined", actions.partitionCount());
    settings.putAll(
        Map.of(
            "application.id",
            id(),
            "state.dir",
            folder.toString(),
            "default.key.serde",
            Serdes.StringSerde.class,
            "default.value.serde",
            Serdes.StringSerde.class,
            "consumer.isolation.level",
            "read_committed",
            "commit.interval.ms",
            100));
    settings.putAll(extra);
  }

  String id() {
    return output.name();
  }

  /** Starts with no local state, and stops once all actions are committed. */
  JoinApplication run(String bootstrap) {
    settings.put("bootstrap.servers", bootstrap);
    StreamsBuilder builder = new StreamsBuilder();
    KTable<String, String> table =
        builder.table(users.name(), Materialized.as(Stores.inMemoryKeyValueStore("users")));
    builder.<String, String>stream(actions.name())
        .leftJoin(table, (action, user) -> action + " by " + user)
        .to(output.name());
    KafkaStreams streams = new KafkaStreams(builder.build(settings), settings);
    try {
      streams.cleanUp();
      streams.start();
      await()
          .atMost(Duration.ofSeconds(90))
          .failFast(() -> assertThat(streams.state().hasStartedOrFinishedShuttingDown()).isFalse())
          .until(() -> isCommitted(actions) && isCommitted(users));
    } finally {
      streams.close(
          CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    }
    return this;
  }

  /** All that it has committed so far, partition by partition. */
  List<String> output() {
    return output.read().stream()
        .map(
            record ->
                "%d %d %s: %s"
                    .formatted(
                        record.partition(),
                        record.timestamp(),
                        UTF_8.decode(record.key()),
                        UTF_8.decode(record.value())))
        .toList();
  }

  private boolean isCommitted(TestTopic topic) {
    var committed =
        get(topic.cluster().admin().listConsumerGroupOffsets(id()).partitionsToOffsetAndMetadata());
    return topic.partitions().stream()
        .map(key -> committed.containsKey(key) ? committed.get(key).offset() : -1L)
        .toList()
        .equals(topic.ends());
  }
}
