package dev.thaw.proxy.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.kafka.CleanupPolicy;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Caches topics' names, ids and cleanup policies. An id keeps its name for good, but a name can
 * pass to a new topic.
 */
public final class TopicDirectory {
  private static final int MAX_TOPICS = 200_000;

  private final Admin admin;
  private final AsyncCache<Uuid, String> names =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_TOPICS).buildAsync();
  private final Cache<String, Uuid> lastIds =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_TOPICS).build();
  private final AsyncCache<String, Uuid> recentIds =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(MAX_TOPICS)
          .expireAfterWrite(Duration.ofSeconds(1))
          .buildAsync();
  private final AsyncCache<String, Optional<CleanupPolicy>> policies =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(MAX_TOPICS)
          .expireAfterWrite(Duration.ofSeconds(10))
          .buildAsync();
  private final AsyncCache<String, Integer> partitions =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(MAX_TOPICS)
          .expireAfterWrite(Duration.ofSeconds(1))
          .buildAsync();
  private @Nullable CompletableFuture<String> clusterId;

  public TopicDirectory(Admin admin) {
    this.admin = admin;
  }

  /** Learns names and ids from a Metadata reply on its way to a client. */
  public void learn(MetadataResponseData metadata) {
    for (MetadataResponseData.MetadataResponseTopic topic : metadata.topics()) {
      if (topic.errorCode() == Errors.NONE.code()
          && topic.name() != null
          && !Uuid.ZERO_UUID.equals(topic.topicId())) {
        learn(topic.name(), topic.topicId());
      }
    }
  }

  public Optional<String> knownName(Uuid id) {
    return Optional.ofNullable(names.synchronous().getIfPresent(id));
  }

  /** Returns the id that this name had when it was last seen. */
  public Optional<Uuid> knownId(String name) {
    return Optional.ofNullable(lastIds.getIfPresent(name));
  }

  public CompletableFuture<String> name(Uuid id) {
    return names.get(
        id,
        (key, ignored) ->
            ask(
                    admin.describeTopics(TopicCollection.ofTopicIds(List.of(id))).allTopicIds(),
                    "describe the topic with id " + id)
                .thenApply(topics -> requireNonNull(topics.get(id)).name()));
  }

  /**
   * Finds the topic with this id or, given the zero id, the one that had this name within the last
   * second.
   */
  public CompletableFuture<TopicIdentity> identity(String name, Uuid id) {
    CompletableFuture<Uuid> topicId =
        Uuid.ZERO_UUID.equals(id)
            ? recentIds.get(name, (key, ignored) -> askId(name))
            : completedFuture(id);
    return clusterId()
        .thenCombine(topicId, (cluster, found) -> new TopicIdentity(cluster, name, found));
  }

  /** Finds the topic that has this name now. */
  public CompletableFuture<TopicIdentity> freshIdentity(String name) {
    recentIds.put(name, askId(name));
    return identity(name, Uuid.ZERO_UUID);
  }

  /** Says how many partitions the topic had within the last second. */
  public CompletableFuture<Integer> partitions(String name) {
    return partitions.get(
        name,
        (key, ignored) ->
            ask(admin.describeTopics(List.of(name)).allTopicNames(), "describe topic " + name)
                .thenApply(topics -> requireNonNull(topics.get(name)).partitions().size()));
  }

  /** The result is empty if the brokers do not answer within a second. */
  public CompletableFuture<Optional<CleanupPolicy>> policy(String name) {
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
    return policies.get(
        name,
        (key, ignored) ->
            ask(admin.describeConfigs(List.of(topic)).all(), "read the config of topic " + name)
                .thenApply(
                    configs -> Optional.of(CleanupPolicy.of(requireNonNull(configs.get(topic)))))
                .orTimeout(1, SECONDS)
                .exceptionally(unknown -> Optional.empty()));
  }

  /** Returns the answer of a recent {@link #policy}. */
  public Optional<CleanupPolicy> knownPolicy(String name) {
    return requireNonNullElse(policies.synchronous().getIfPresent(name), Optional.empty());
  }

  private CompletableFuture<Uuid> askId(String name) {
    return ask(admin.describeTopics(List.of(name)).allTopicNames(), "describe topic " + name)
        .thenApply(
            topics -> {
              Uuid id = requireNonNull(topics.get(name)).topicId();
              learn(name, id);
              return id;
            });
  }

  private void learn(String name, Uuid id) {
    lastIds.put(name, id);
    names.put(id, completedFuture(name));
  }

  private synchronized CompletableFuture<String> clusterId() {
    if (clusterId == null || clusterId.isCompletedExceptionally()) {
      clusterId = ask(admin.describeCluster().clusterId(), "describe the cluster");
    }
    return clusterId;
  }

  static <T> CompletableFuture<T> ask(KafkaFuture<T> answer, String action) {
    return AdminFutures.completable(answer)
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    new IllegalStateException("Thaw's own connection cannot " + action, failure)));
  }
}
