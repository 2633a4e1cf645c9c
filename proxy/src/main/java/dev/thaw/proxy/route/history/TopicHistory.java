package dev.thaw.proxy.route.history;

import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import java.util.concurrent.CompletableFuture;

/**
 * What Thaw adds to the broker's answers about one topic. Each kind of topic has an implementation,
 * and {@link TopicHistories} picks it. An instance serves one request, and no method blocks.
 *
 * <p>The broker decides who may read. So {@link #brokerOffset} uses only what is in memory, and the
 * methods that can start work are called only after the broker has let the client in.
 */
public interface TopicHistory {
  /** Whether Kafka has only an empty stand-in for the topic, which is then read-only. */
  default boolean hasStandIn() {
    return false;
  }

  /** Says which offset to ask the broker for, when a client fetches this one. */
  BrokerOffset brokerOffset(WirePartition partition, long offset);

  /** Loads what {@link #brokerOffset} lacked when it was undecided, or gives up after a moment. */
  default CompletableFuture<?> prepare(WirePartition partition) {
    return CompletableFuture.allOf();
  }

  /** Whether a table that cannot be loaded now may have tombstones where the broker has gaps. */
  default boolean mayHideTombstones(WirePartition partition, long logStart) {
    return false;
  }

  /** Answers a fetch that the broker found out of range. The caller releases the answer. */
  CompletableFuture<ColdAnswer> fetch(PartitionFetch fetch, ReplyShare share);

  /** Starts to load what such a fetch will need. It decides nothing, so nothing can grow stale. */
  default void prefetch(PartitionFetch fetch, ReplyShare share) {}

  /**
   * Corrects {@code hot}, the broker's answer to a ListOffsets for a time or for an end of the log.
   */
  CompletableFuture<OffsetAndTimestamp> listOffset(
      int partition, long timestamp, OffsetAndTimestamp hot);
}
