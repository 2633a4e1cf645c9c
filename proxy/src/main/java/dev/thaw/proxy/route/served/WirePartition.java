package dev.thaw.proxy.route.served;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.thaw.proxy.cluster.TopicDirectory;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** A partition as a Fetch names it: by topic name up to version 12, and by id from then on. */
public record WirePartition(String topic, Uuid topicId, int partition) {
  public boolean byId() {
    return !Uuid.ZERO_UUID.equals(topicId);
  }

  public WirePartition sibling(int other) {
    return new WirePartition(topic, topicId, other);
  }

  public Optional<String> name(TopicDirectory directory) {
    return byId() ? directory.knownName(topicId) : Optional.of(topic);
  }

  /** Like {@link #name}, but asks the brokers for an id that is not known. */
  public CompletableFuture<String> findName(TopicDirectory directory) {
    return byId() ? directory.name(topicId) : completedFuture(topic);
  }
}
