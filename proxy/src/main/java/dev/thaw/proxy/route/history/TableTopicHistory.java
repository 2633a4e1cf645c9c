package dev.thaw.proxy.route.history;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.thaw.proxy.cluster.LogBounds;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.proxy.route.served.WirePartition;
import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.BatchCodec;
import dev.thaw.storage.record.Range;
import dev.thaw.storage.replay.OffsetAndTimestamp;
import dev.thaw.storage.replay.ReplaySnapshot;
import dev.thaw.storage.replay.TableLoader;
import dev.thaw.storage.replay.TopicFilter;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * A table that is served as a topic. Iceberg answers every offset, and the broker's reply about the
 * stand-in says only that the client may read.
 *
 * @param checkedEnds the ends that this connection has seen in a fresh load. librdkafka stops at a
 *     reported end that equals its position, so a reply that reaches the end reports a checked one.
 * @param filter present if a {@link FilteredReader} reads the table, and has checked its own
 *     stand-in
 */
record TableTopicHistory(
    RouteContext context,
    ServedTopic topic,
    Map<TopicPartition, Long> checkedEnds,
    Optional<TopicFilter> filter)
    implements TopicHistory {
  private static final LogBounds UNKNOWN = new LogBounds(-1, -1, -1);

  @Override
  public boolean hasStandIn() {
    return true;
  }

  @Override
  public BrokerOffset brokerOffset(WirePartition partition, long offset) {
    return BrokerOffset.BEYOND_LOG;
  }

  @Override
  public CompletableFuture<ColdAnswer> fetch(PartitionFetch fetch, ReplyShare share) {
    return claimed().thenCompose(own -> read(fetch.partition().partition(), fetch.offset(), share));
  }

  CompletableFuture<ColdAnswer> read(int index, long offset, ReplyShare share) {
    TopicPartition partition = new TopicPartition(topic.name(), index);
    return load(false)
        .thenCompose(
            cached -> {
              // Another replica may have given out offsets beyond the cached end.
              long end = offsets(cached, partition.partition()).to();
              return offset < end
                      || (offset == end && checkedEnds.getOrDefault(partition, -1L) == end)
                  ? completedFuture(cached)
                  : checkEnd(partition);
            })
        .thenCompose(snapshot -> answer(snapshot, partition, offset, share));
  }

  @Override
  public void prefetch(PartitionFetch fetch, ReplyShare share) {
    share.prefetch(context, topic, fetch.partition().partition(), fetch.offset());
  }

  @Override
  public CompletableFuture<OffsetAndTimestamp> listOffset(
      int partition, long timestamp, OffsetAndTimestamp hot) {
    return claimed()
        .thenCompose(own -> load(true))
        .thenCompose(
            snapshot -> {
              Range offsets = offsets(snapshot, partition);
              if (timestamp >= 0 || timestamp == ListOffsetsRequest.MAX_TIMESTAMP) {
                return ColdOffsetLookup.search(snapshot, partition, timestamp, offsets)
                    .thenApply(found -> found.orElse(ColdOffsetLookup.at(-1)));
              }
              return completedFuture(
                  ColdOffsetLookup.at(
                      timestamp == ListOffsetsRequest.LATEST_TIMESTAMP
                          ? offsets.to()
                          : offsets.from()));
            });
  }

  /**
   * Offsets below the first count as a gap: out-of-range could send the consumer past unread rows.
   */
  private CompletableFuture<ColdAnswer> answer(
      ReplaySnapshot snapshot, TopicPartition partition, long offset, ReplyShare share) {
    int index = partition.partition();
    Range offsets = offsets(snapshot, index);
    if (offset < 0 || offset > offsets.to()) {
      return completedFuture(new ColdAnswer.OutOfRange());
    }
    TableLoader loader = context.replay().track(topic.source());
    if (offset == offsets.to()) {
      return completedFuture(
          new ColdAnswer.AtEnd(bounds(offsets), offsets.from(), loader.refreshSoon()));
    }
    BatchCodec codec = context.codecs().known(topic, snapshot, share.client()).orElseThrow();
    return loader
        .refreshOnFailure(
            filter
                .map(snapshot::filteredBy)
                .orElse(snapshot)
                .read(index, offset, offsets.to(), share.options(codec)))
        .thenCompose(
            read ->
                (read.nextOffset() < offsets.to() ? completedFuture(snapshot) : checkEnd(partition))
                    .handle(
                        (latest, failure) ->
                            new ColdAnswer.Records(
                                read,
                                failure == null ? bounds(offsets(latest, index)) : UNKNOWN,
                                offsets.from())));
  }

  CompletableFuture<Integer> partitions() {
    return load(false).thenApply(ReplaySnapshot::partitions);
  }

  /** Fails if the stand-in's groups have the offsets of a filtered topic that had this name. */
  private CompletableFuture<?> claimed() {
    return filter.isEmpty() ? context.sources().checkTable(topic.name()) : completedFuture(topic);
  }

  private CompletableFuture<ReplaySnapshot> checkEnd(TopicPartition partition) {
    return load(true)
        .thenApply(
            snapshot -> {
              checkedEnds.put(partition, offsets(snapshot, partition.partition()).to());
              return snapshot;
            });
  }

  private CompletableFuture<ReplaySnapshot> load(boolean fresh) {
    if (filter.isEmpty() && !context.standIns().isKnownToBeEmpty(topic.name())) {
      return failedFuture(new IllegalStateException(StandInTopics.UNKNOWN));
    }
    TableLoader loader = context.replay().track(topic.source());
    Optional<ReplaySnapshot> cached = loader.current();
    return (fresh || cached.isEmpty() ? loader.refresh() : completedFuture(cached))
        .thenApply(
            loaded ->
                loaded.orElseThrow(
                    () ->
                        new UnusableTableException(
                            "table %s does not exist. Correct `table:`".formatted(topic.table()))));
  }

  /** A partition that only the stand-in has is empty. */
  private static Range offsets(ReplaySnapshot snapshot, int partition) {
    return snapshot
        .coverage(partition)
        .map(coverage -> new Range(coverage.start(), coverage.end()))
        .orElse(new Range(0, 0));
  }

  private static LogBounds bounds(Range offsets) {
    return new LogBounds(offsets.to(), offsets.to(), offsets.to());
  }
}
