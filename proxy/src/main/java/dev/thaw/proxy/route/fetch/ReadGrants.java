package dev.thaw.proxy.route.fetch;

import dev.thaw.proxy.route.history.BrokerOffset;
import dev.thaw.proxy.route.history.PartitionFetch;
import dev.thaw.proxy.route.served.WirePartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * Remembers, for one connection, when the broker last allowed it to read each partition. For {@link
 * #LIFETIME} after the broker was asked, the connection may read on in that history without asking
 * again. It is confined to the event loop, and is never shared.
 *
 * <p>A grant justifies only records. Out-of-range and the end of a partition always need the
 * broker's reply to the very fetch.
 */
final class ReadGrants {
  /** Counted from the request, so that a reply that is slow or read late cannot stretch it. */
  static final Duration LIFETIME = Duration.ofMillis(100);

  /** Only a fetch starts a renewal, so this leaves time for a slow client and a distant broker. */
  private static final Duration RENEW_AFTER = LIFETIME.dividedBy(3);

  /** {@code topic} is the id that the topic's name had, or the one that the fetch gave. */
  private record Grant(long askedAt, Uuid topic, int leaderEpoch, BrokerOffset sent) {
    boolean hasExpired(long now) {
      return now - askedAt >= LIFETIME.toNanos();
    }
  }

  private final LongSupplier nanos;
  private final Function<String, Optional<Uuid>> topicIds;
  private final Map<WirePartition, Grant> grants = new HashMap<>();

  /** Replies to what was asked until then grant nothing. */
  private long endedAt;

  ReadGrants(LongSupplier nanos, Function<String, Optional<Uuid>> topicIds) {
    this.nanos = nanos;
    this.topicIds = topicIds;
    this.endedAt = nanos.getAsLong() - 1;
  }

  /** Ends every grant, also those that are on their way from the broker. */
  void endAll() {
    grants.clear();
    endedAt = nanos.getAsLong();
  }

  void end(WirePartition partition) {
    grants.remove(partition);
  }

  /** Takes the broker's reply to a client's fetch, before it is edited. */
  void noteReply(
      long askedAt, Map<WirePartition, PartitionFetch> fetches, FetchResponseData reply) {
    long now = nanos.getAsLong();
    grants.values().removeIf(grant -> grant.hasExpired(now));
    for (WirePartition key : allowed(askedAt, reply)) {
      PartitionFetch fetch = fetches.get(key);
      if (fetch != null && fetch.brokerOffset() != BrokerOffset.AFTER_GAP) {
        grants.put(
            key, new Grant(askedAt, topicOf(key), fetch.leaderEpoch(), fetch.brokerOffset()));
      }
    }
  }

  /**
   * Takes the reply to {@link #renewal}. It extends grants, and brings back none that has ended.
   */
  void noteRenewal(long askedAt, FetchResponseData reply) {
    for (WirePartition key : allowed(askedAt, reply)) {
      grants.computeIfPresent(
          key, (same, old) -> new Grant(askedAt, old.topic, old.leaderEpoch, old.sent));
    }
  }

  /** Returns the fetch's partitions in its order, or nothing unless each of them has a grant. */
  Optional<Map<WirePartition, PartitionFetch>> covering(FetchRequestData request) {
    Map<WirePartition, PartitionFetch> fetches = new LinkedHashMap<>();
    for (FetchRequestData.FetchTopic topic : request.topics()) {
      for (FetchRequestData.FetchPartition partition : topic.partitions()) {
        WirePartition key =
            new WirePartition(topic.topic(), topic.topicId(), partition.partition());
        Grant grant = grants.get(key);
        if (grant == null
            || grant.leaderEpoch != partition.currentLeaderEpoch()
            || fetches.put(key, PartitionFetch.of(key, partition, grant.sent)) != null) {
          return Optional.empty();
        }
      }
    }
    return Optional.of(fetches).filter(all -> !all.isEmpty() && holdFor(all.keySet()));
  }

  boolean holdFor(Collection<WirePartition> partitions) {
    long now = nanos.getAsLong();
    for (WirePartition key : partitions) {
      Grant grant = grants.get(key);
      if (grant == null || grant.hasExpired(now) || !grant.topic.equals(topicOf(key))) {
        return false;
      }
    }
    return true;
  }

  boolean needRenewal(Collection<WirePartition> partitions) {
    long now = nanos.getAsLong();
    return partitions.stream()
        .map(grants::get)
        .anyMatch(grant -> grant != null && now - grant.askedAt >= RENEW_AFTER.toNanos());
  }

  /** Returns the same fetch beyond the log's end, which the broker checks and answers at once. */
  static FetchRequestData renewal(FetchRequestData fetch) {
    FetchRequestData beyond =
        fetch
            .duplicate()
            .setMaxWaitMs(0)
            .setSessionEpoch(FetchMetadata.FINAL_EPOCH)
            .setForgottenTopicsData(List.of());
    beyond
        .topics()
        .forEach(
            topic ->
                topic
                    .partitions()
                    .forEach(
                        partition ->
                            partition.setFetchOffset(Long.MAX_VALUE).setLastFetchedEpoch(-1)));
    return beyond;
  }

  /** Ends what the reply refuses, and returns what it allows. */
  private List<WirePartition> allowed(long askedAt, FetchResponseData reply) {
    // A client that is being throttled must hear of it.
    boolean refused = reply.errorCode() != Errors.NONE.code() || reply.throttleTimeMs() > 0;
    List<WirePartition> allowed = new ArrayList<>();
    for (FetchResponseData.FetchableTopicResponse topic : reply.responses()) {
      for (FetchResponseData.PartitionData data : topic.partitions()) {
        WirePartition key =
            new WirePartition(topic.topic(), topic.topicId(), data.partitionIndex());
        if (data.errorCode() == Errors.OFFSET_OUT_OF_RANGE.code()) {
          allowed.add(key);
        } else {
          end(key);
          refused |= data.errorCode() != Errors.NONE.code();
        }
      }
    }
    if (refused) {
      endAll();
    }
    return askedAt - endedAt > 0 ? allowed : List.of();
  }

  private Uuid topicOf(WirePartition key) {
    return key.byId() ? key.topicId() : topicIds.apply(key.topic()).orElse(Uuid.ZERO_UUID);
  }
}
