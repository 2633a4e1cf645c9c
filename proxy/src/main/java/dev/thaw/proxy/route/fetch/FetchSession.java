package dev.thaw.proxy.route.fetch;

import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * Tracks a client's incremental fetch session with the broker. Incremental requests leave out the
 * offsets that have not moved, so this class remembers them for served topics, to tell when Iceberg
 * must answer one.
 */
final class FetchSession {
  private static final int MAX_PARTITIONS = 50_000;

  /** A served topic's offsets, and the snapshot that they were last checked against. */
  private static final class TopicOffsets {
    final Map<WirePartition, Long> offsets = new HashMap<>();
    Optional<ReplaySnapshot> snapshot = Optional.empty();
  }

  private final RouteContext context;
  private final BiPredicate<WirePartition, Long> isHot;
  private final int revision;

  /** Each topic's key is its partition 0. */
  private final Map<WirePartition, TopicOffsets> served = new HashMap<>();

  private int id = FetchMetadata.INVALID_SESSION_ID;
  private boolean ended;

  /** {@code isBrokers} says whether a fetch of that offset goes to the broker as it is. */
  FetchSession(RouteContext context, BiPredicate<WirePartition, Long> isHot) {
    this.context = context;
    this.isHot = isHot;
    this.revision = context.revision().getAsInt();
  }

  int id() {
    return id;
  }

  void opened(int brokersId) {
    id = brokersId;
  }

  void end() {
    ended = true;
    served.clear();
  }

  boolean hasServedTopics() {
    return !served.isEmpty();
  }

  /**
   * Records a fetch's offsets. Returns whether the broker alone may still answer the whole session.
   */
  boolean update(FetchRequestData fetch) {
    if (ended || revision != context.revision().getAsInt() || !takeOffsets(fetch)) {
      return false;
    }
    for (ForgottenTopic gone : fetch.forgottenTopicsData()) {
      WirePartition key = new WirePartition(gone.topic(), gone.topicId(), 0);
      TopicOffsets topic = served.get(key);
      if (topic != null) {
        gone.partitions().forEach(partition -> topic.offsets.remove(key.sibling(partition)));
      }
    }
    served.values().removeIf(topic -> topic.offsets.isEmpty());
    return served.values().stream().mapToInt(topic -> topic.offsets.size()).sum() <= MAX_PARTITIONS
        && served.entrySet().stream()
            .allMatch(topic -> isStillHot(topic.getKey(), topic.getValue()));
  }

  private boolean takeOffsets(FetchRequestData fetch) {
    for (FetchTopic named : fetch.topics()) {
      WirePartition key = new WirePartition(named.topic(), named.topicId(), 0);
      if (context.mayServe(key)) {
        TopicOffsets topic = served.computeIfAbsent(key, same -> new TopicOffsets());
        for (FetchPartition partition : named.partitions()) {
          WirePartition moved = key.sibling(partition.partition());
          if (!isHot.test(moved, partition.fetchOffset())) {
            return false;
          }
          topic.offsets.put(moved, partition.fetchOffset());
        }
      }
    }
    return true;
  }

  /** A commit can move the watermark past an offset that stands still. */
  private boolean isStillHot(WirePartition key, TopicOffsets topic) {
    Optional<ReplaySnapshot> snapshot =
        key.name(context.directory())
            .flatMap(context.served())
            .flatMap(found -> context.replay().tracked(found.source()))
            .flatMap(TableLoader::current);
    if (snapshot.equals(topic.snapshot)) {
      return true;
    }
    topic.snapshot = snapshot;
    return topic.offsets.entrySet().stream()
        .allMatch(offset -> isHot.test(offset.getKey(), offset.getValue()));
  }
}
