package dev.thaw.proxy.cluster;

import static dev.thaw.proxy.cluster.TopicDirectory.ask;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.KafkaTopic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Creates and inspects the empty topics that stand in for table topics and filtered topics in
 * Kafka, so that metadata, ACLs, groups and commits stay the broker's job.
 */
public final class StandInTopics {
  public static final String TAKEN =
      "a topic of that name holds data in Kafka, and is passed through as it is. Give the entry"
          + " another `name:`";

  public static final String UNKNOWN = "it is not known yet whether the topic holds data in Kafka";

  /** No batch is this small, so a producer that goes around Thaw is refused too. */
  private static final Map<String, String> CONFIG =
      Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "1");

  /**
   * What Kafka has under such a topic's name.
   *
   * @param partitions 0 if there is no such topic
   * @param holdsData whether anything was ever written to it
   */
  public record State(int partitions, boolean holdsData) {
    public void requireEmpty() {
      if (holdsData) {
        throw new IllegalStateException(TAKEN);
      }
    }
  }

  private final Admin admin;
  private final BooleanSupplier wanted;
  private final Map<String, State> states = new ConcurrentHashMap<>();
  private final AtomicInteger revision = new AtomicInteger();

  /** {@code wanted} says whether the config has any topic that needs a stand-in. */
  public StandInTopics(Admin admin, BooleanSupplier wanted) {
    this.admin = admin;
    this.wanted = wanted;
  }

  public boolean areWanted() {
    return wanted.getAsBoolean();
  }

  public void forget(String name) {
    count(states.remove(name), false);
  }

  /** Answers as of the last {@link #describe}. */
  public boolean holdsData(String name) {
    State state = states.get(name);
    return state != null && state.holdsData;
  }

  /** Rises whenever {@link #holdsData} changes for any topic. */
  public int revision() {
    return revision.get();
  }

  public boolean isKnownToBeEmpty(String name) {
    State state = states.get(name);
    return state != null && !state.holdsData;
  }

  public CompletableFuture<State> describe(String name) {
    return ask(admin.describeTopics(List.of(name)).allTopicNames(), "describe topic " + name)
        .thenCompose(
            topics -> {
              TopicDescription topic = requireNonNull(topics.get(name));
              if (KafkaTopic.leaderless(topic).isPresent()) {
                throw new IllegalStateException(
                    "a partition of topic %s has no leader".formatted(name));
              }
              int partitions = topic.partitions().size();
              Map<TopicPartition, OffsetSpec> ends =
                  IntStream.range(0, partitions)
                      .boxed()
                      .collect(
                          toMap(
                              partition -> new TopicPartition(name, partition),
                              partition -> OffsetSpec.latest()));
              return ask(admin.listOffsets(ends).all(), "describe topic " + name)
                  .thenApply(
                      found ->
                          new State(
                              partitions,
                              found.values().stream().anyMatch(end -> end.offset() > 0)));
            })
        .exceptionallyCompose(
            failure ->
                ErrorCauses.isA(UnknownTopicOrPartitionException.class, failure)
                    ? completedFuture(new State(0, false))
                    : failedFuture(failure))
        .thenApply(
            state -> {
              count(states.put(name, state), state.holdsData);
              return state;
            });
  }

  /** Whether the topic has the config that Thaw gives those that it creates. */
  public CompletableFuture<Boolean> refusesRecords(String name) {
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
    return ask(admin.describeConfigs(List.of(topic)).all(), "read the config of topic " + name)
        .thenApply(
            configs ->
                CONFIG.entrySet().stream()
                    .allMatch(
                        wanted ->
                            wanted
                                .getValue()
                                .equals(
                                    requireNonNull(configs.get(topic))
                                        .get(wanted.getKey())
                                        .value())));
  }

  /**
   * Creates the topic, or adds the partitions that it lacks. Another replica may be doing the same.
   */
  public CompletableFuture<Void> provide(String name, State state, int partitions) {
    if (state.partitions >= partitions) {
      return CompletableFuture.allOf();
    }
    KafkaFuture<Void> change =
        state.partitions == 0
            ? admin
                .createTopics(
                    List.of(
                        new NewTopic(name, Optional.of(partitions), Optional.empty())
                            .configs(CONFIG)))
                .all()
            : admin.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all();
    return ask(
            change,
            "give Kafka an empty topic %s of %d partitions. Allow that, or create it yourself"
                .formatted(name, partitions))
        .exceptionallyCompose(
            failure ->
                ErrorCauses.isA(TopicExistsException.class, failure)
                        || (state.partitions > 0
                            && ErrorCauses.isA(InvalidPartitionsException.class, failure))
                    ? CompletableFuture.allOf()
                    : failedFuture(failure));
  }

  private void count(@Nullable State before, boolean holdsData) {
    if ((before != null && before.holdsData) != holdsData) {
      revision.incrementAndGet();
    }
  }
}
