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
 * A client's incremental fetch session with the broker. Its requests leave out the offsets that
 * have not moved, so this remembers those of served topics, and can tell when Iceberg must answer
 * one.
 */
final class FetchSession {
  private static final int MAX_PARTITIONS = 50_000;

  /** A served topic's offsets, and the view of its table that they were last checked against. */
  private static final class Topic {
    final Map<WirePartition, Long> offsets = new HashMap<>();
    Optional<ReplaySnapshot> view = Optional.empty();
  }

  private final RouteContext archives;
  private final BiPredicate<WirePartition, Long> isBrokers;
  private final int revision;

  /** By their partition 0. */
  private final Map<WirePartition, Topic> served = new HashMap<>();

  private int id = FetchMetadata.INVALID_SESSION_ID;
  private boolean ended;

  /** {@code isBrokers} says whether a fetch of that offset goes to the broker as it is. */
  FetchSession(RouteContext archives, BiPredicate<WirePartition, Long> isBrokers) {
    this.archives = archives;
    this.isBrokers = isBrokers;
    this.revision = archives.revision().getAsInt();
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

  /** Takes in a fetch. Returns whether the broker alone may still answer all of the session. */
  boolean follow(FetchRequestData fetch) {
    if (ended || revision != archives.revision().getAsInt() || !takeOffsets(fetch)) {
      return false;
    }
    for (ForgottenTopic gone : fetch.forgottenTopicsData()) {
      WirePartition key = new WirePartition(gone.topic(), gone.topicId(), 0);
      Topic topic = served.get(key);
      if (topic != null) {
        gone.partitions().forEach(partition -> topic.offsets.remove(key.sibling(partition)));
      }
    }
    served.values().removeIf(topic -> topic.offsets.isEmpty());
    return served.values().stream().mapToInt(topic -> topic.offsets.size()).sum() <= MAX_PARTITIONS
        && served.entrySet().stream().allMatch(topic -> holds(topic.getKey(), topic.getValue()));
  }

  private boolean takeOffsets(FetchRequestData fetch) {
    for (FetchTopic named : fetch.topics()) {
      WirePartition key = new WirePartition(named.topic(), named.topicId(), 0);
      if (archives.mayServe(key)) {
        Topic topic = served.computeIfAbsent(key, same -> new Topic());
        for (FetchPartition partition : named.partitions()) {
          WirePartition moved = key.sibling(partition.partition());
          if (!isBrokers.test(moved, partition.fetchOffset())) {
            return false;
          }
          topic.offsets.put(moved, partition.fetchOffset());
        }
      }
    }
    return true;
  }

  /** A commit can move the watermark past an offset that stands still. */
  private boolean holds(WirePartition key, Topic topic) {
    Optional<ReplaySnapshot> view =
        key.name(archives.directory())
            .flatMap(archives.served())
            .flatMap(found -> archives.history().tracked(found.source()))
            .flatMap(TableLoader::current);
    if (view.equals(topic.view)) {
      return true;
    }
    topic.view = view;
    return topic.offsets.entrySet().stream()
        .allMatch(offset -> isBrokers.test(offset.getKey(), offset.getValue()));
  }
}
